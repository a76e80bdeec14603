import csv
import json

import pyarrow.parquet as pq
import pytest
from invented import write, write_csv
from spacy.tokens import DocBin

from spacy_implicit.batch import chunks, outputs

TEXT = "The café’s road was icy. As a result, the bus slid. We left. However, Al stayed."


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_DOCUMENTS", 2)
    rows = [{"id": "007", "text": TEXT, "year": 1999}, {"id": "empty", "text": "", "year": None}]
    rows += [{"id": "c", "text": "# Notes\n\nIt rained. We left.", "year": 2001}]
    return write(tmp_path / "in.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_every_format_has_the_same_rows(cli, tmp_path, table, nlp):
    expected = cli("label", table, "--keep", "year").rows
    for suffix in ("jsonl", "csv", "parquet", "spacy"):
        assert cli("label", table, "--keep", "year", "-o", f"out.{suffix}").status == 0
    assert [
        json.loads(line) for line in (tmp_path / "out.jsonl").read_text("utf-8").splitlines()
    ] == expected
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == expected
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    cells = [
        (r["doc_id"], r["arg1"], float(r["score"]), json.loads(r["scores"]))
        for r in read_csv(tmp_path / "out.csv")
    ]
    assert cells == [(r["doc_id"], r["arg1"], r["score"], r["scores"]) for r in expected]
    docs = list(DocBin().from_disk(tmp_path / "out.spacy").get_docs(nlp.vocab))
    stored = [
        {**r.to_dict(d.user_data["doc_id"]), "year": d.user_data["year"]}
        for d in docs
        for r in d._.discourse_relations
    ]
    assert (len(docs), stored) == (3, expected)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "in.jsonl",
        "out.csv",
        "out.jsonl",
        "out.parquet",
        "out.spacy",
    ]


@pytest.mark.parametrize("text", ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", " =1", "\t=1"])
def test_no_text_becomes_a_formula(cli, tmp_path, text):
    write(
        tmp_path / "a.jsonl",
        json.dumps({"id": text, "text": "=HYPERLINK(1) failed. We left.", "=note": text}),
    )
    assert (
        cli("label", "a.jsonl", "--keep", "=note", "-o", "out.csv", "--summary", "sum.csv").status
        == 0
    )
    (row,), (summary,) = read_csv(tmp_path / "out.csv"), read_csv(tmp_path / "sum.csv")
    assert row["doc_id"] == row["'=note"] == summary["doc_id"] == f"'{text}"
    assert row["arg1"] == "'=HYPERLINK(1) failed."


def test_parquet_keeps_mixed_and_huge_values_as_text(cli, tmp_path):
    rows = [{"text": "It rained. We left.", "n": n} for n in (2**70, 0.5, None)]
    write(tmp_path / "a.jsonl", "\n".join(map(json.dumps, rows)))
    assert cli("label", "a.jsonl", "--keep", "n", "-o", "out.parquet").status == 0
    assert pq.read_table(tmp_path / "out.parquet")["n"].to_pylist() == [str(2**70), "0.5", None]


def test_causes_and_effects_in_one_command(cli, table):
    rows = cli(
        "label",
        table,
        "--kind",
        "explicit",
        "--sense",
        "Contingency.Cause",
        "--fields",
        "cause,effect",
    ).rows
    assert rows == [{"cause": "The café’s road was icy.", "effect": "As a result, the bus slid."}]


def test_min_score_filters_on_the_sense_score(cli, table):
    rows = cli("label", table).rows
    least = sorted(row["sense_score"] for row in rows)[2]
    assert cli("label", table, "--min-score", least).rows == [
        row for row in rows if row["sense_score"] >= least
    ]


def test_the_summary_has_a_row_for_every_document(cli, tmp_path, table, nlp):
    assert (
        cli("label", table, "--keep", "year", "--summary", "sum.parquet", "--kind", "NoRel").status
        == 0
    )
    first, empty, headed = pq.read_table(tmp_path / "sum.parquet").to_pylist()
    assert [
        first[key] for key in ("doc_id", "year", "words", "sentences", "pairs", "Explicit_count")
    ] == ["007", 1999, 16, 4, 3, 2]
    assert first["Explicit_rate"] == pytest.approx(2 / 3, abs=1e-4)
    expected = sum(
        (r.kind_scores["Implicit"] + r.kind_scores["Explicit"]) * r.scores["Temporal"]
        for r in nlp(TEXT)._.discourse_relations
    )
    assert first["Temporal_expected"] == pytest.approx(expected, abs=1e-4)
    assert (empty["words"], empty["pairs"], empty["Temporal_count"], empty["Temporal_rate"]) == (
        0,
        0,
        0,
        None,
    )
    assert headed["skipped"] == "heading: 1"


def test_bad_documents_are_listed_and_the_run_goes_on(cli, tmp_path):
    write(
        tmp_path / "a.csv",
        'id,text\n1,It rained. We left.\n2,"It never closes\n3,Too, many\n4,"It hailed. We '
        'left."\n',
    )
    result = cli("label", "a.csv", "-o", "out.csv", "--summary", "sum.csv")
    assert result.status == 3
    assert "2 documents failed: see out.csv.errors.jsonl" in result.err.splitlines()[-1]
    assert [row["doc_id"] for row in read_csv(tmp_path / "out.csv")] == ["1", "4"]
    errors = [
        json.loads(line) for line in (tmp_path / "out.csv.errors.jsonl").read_text().splitlines()
    ]
    assert [(error["doc_id"], error["reason"][:13]) for error in errors] == [
        ("2", "a.csv, line 3"),
        ("3", "a.csv, line 4"),
    ]
    assert [row["skipped"][:5] for row in read_csv(tmp_path / "sum.csv")] == [
        "",
        "error",
        "error",
        "",
    ]


def test_nothing_is_overwritten_unasked(cli, tmp_path, table):
    write(tmp_path / "out.csv", "precious")
    assert cli("label", table, "-o", "out.csv").is_one_line_about("--overwrite")
    assert cli("label", table, "--summary", "out.csv").is_one_line_about("--overwrite")
    assert cli("label", table, "-o", "out.csv", "--resume").is_one_line_about("--overwrite")
    assert cli("label", table, "-o", table, "--overwrite").is_one_line_about("different files")
    assert cli("label", write(tmp_path / "b.txt", "\0"), "-o", "out.csv", "--overwrite").status == 1
    assert (tmp_path / "out.csv").read_text() == "precious"
    assert cli("label", table, "-o", "out.csv", "--overwrite").status == 0
    assert len(read_csv(tmp_path / "out.csv")) == 4


def test_output_in_the_input_folder_is_not_input(cli, tmp_path):
    write_csv(tmp_path / "in/a.csv", [["text"], ["It rained. We left."]])
    for _ in range(2):
        assert cli("label", "in", "-o", "in/out.csv", "--overwrite").status == 0
    assert len(read_csv(tmp_path / "in/out.csv")) == 1
    assert cli("label", "in", "-o", "in/a.csv", "--overwrite").is_one_line_about("also an input")


def test_a_terminal_gets_no_control_characters():
    shown = outputs.encode("terminal", [{"kind": "Implicit", "arg1": "It \x1b[2Jrained."}]).decode()
    assert shown == "Implicit\n    arg1: It \ufffd[2Jrained.\n"
