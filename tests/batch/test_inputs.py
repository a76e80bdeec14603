"""Files as people really save them give the clean file's result."""

import gzip
import io
import json
import sys

import docx
import openpyxl
import pandas as pd
import pytest
from invented import write, write_csv
from spacy.tokens import Doc, DocBin

from spacy_implicit import ImplicitError, label_texts, summarize_texts
from spacy_implicit.batch import documents, labeller

TEXTS = {
    "007": "The café closed; it was sad. “Why?” she asked.",
    "b,2": 'It rained.\nWe left, and said "bye". But Al stayed.',
}
ROWS = [["id", "text", "genre"], *([name, text, "news"] for name, text in TEXTS.items())]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
UNTIDY = [["Essays, spring term"], [], ["ID ", "Text", "GENRE"], ROWS[1], ["", "", ""], ROWS[2], []]


@pytest.fixture(scope="module")
def expected():
    return label_texts(RECORDS, keep="genre")


def write_xlsx(path, rows):
    book = openpyxl.Workbook()
    book.active.append(["See the next sheet"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(path)
    return book, sheet


@pytest.mark.parametrize("rows", [ROWS, UNTIDY])
@pytest.mark.parametrize(
    ("name", "delimiter", "encoding"),
    [
        ("a.csv", ",", "utf-8"),
        ("a.CSV", ";", "cp1252"),
        ("a.csv", ",", "utf-8-sig"),
        ("a.tsv", "\t", "utf-16"),
        ("a.csv", "\t", "utf-8"),
    ],
)
def test_separated_values(cli, tmp_path, expected, rows, name, delimiter, encoding):
    write_csv(tmp_path / name, rows, delimiter=delimiter, encoding=encoding)
    assert cli("label", name, "--keep", "genre").rows == expected


def test_other_tables(cli, tmp_path, expected):
    lines = "\r\n\r\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS)
    (tmp_path / "a.jsonl").write_bytes(lines.encode("utf-16"))
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(lines.encode("utf-8-sig")))
    pd.DataFrame(RECORDS).to_parquet(tmp_path / "a.parquet")
    book, sheet = write_xlsx(tmp_path / "a.xlsx", UNTIDY)
    sheet["A4"], sheet["A4"].number_format = 7, "000"
    book.save(tmp_path / "a.xlsx")
    for name in ("a.jsonl", "a.jsonl.gz", "a.parquet", "a.xlsx"):
        assert cli("label", name, "--keep", "genre").rows == expected, name
    assert [row["doc_id"] for row in expected] == ["007", "b,2", "b,2"]


def test_a_dataframe_gives_the_same_records(expected):
    assert label_texts(pd.DataFrame(RECORDS), keep=["genre"]) == expected
    assert [row["pairs"] for row in summarize_texts(pd.Series([TEXTS["007"], None, ""]))] == [
        1,
        0,
        0,
    ]
    with pytest.raises(ImplicitError, match="row 2"):
        label_texts([{"text": "It rained."}, {"text": ["a"]}])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_offsets_count_the_line_ends(cli, tmp_path, encoding):
    text = "Café notes\r\n\r\nIt was “shut”.\r\n\r\nWe left.\r\n"
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    (row,) = cli("label", "a.txt").rows
    assert (row["doc_id"], row["arg1"], text[row["arg2_start"] : row["arg2_end"]]) == (
        "a.txt",
        "It was “shut”.",
        "We left.",
    )


def test_a_folder_of_text_markdown_and_word(cli, tmp_path):
    write(tmp_path / "in/b/notes.md", "# Did it rain?\n\nIt **rained**. We left.\n")
    write(tmp_path / "in/a.TXT", "It rained. We left.")
    write(tmp_path / "in/~$lock.docx", "x")
    write(tmp_path / "in/photo.png", "x")
    word = docx.Document()
    word.add_heading("Did it rain?")
    word.add_paragraph("It rained. We left.")
    word.add_table(1, 1).cell(0, 0).text = "A cell. Another sentence."
    word.add_paragraph("That is all.")
    word.save(tmp_path / "in/c.docx")
    result = cli("label", "in")
    assert [(row["doc_id"], row["arg2"]) for row in result.rows] == [
        (name, "We left.") for name in ("a.TXT", "b/notes.md", "c.docx")
    ]
    assert "1 .png" in result.err


def test_a_damaged_word_file_costs_only_itself(cli, tmp_path):
    write(tmp_path / "in/a.txt", "It rained. We left.")
    word = docx.Document()
    word.add_heading("Rain")._p.pPr.pStyle.attrib.clear()
    word.save(tmp_path / "in/b.docx")
    result = cli("label", "in")
    assert (result.status, len(result.out.splitlines()), "b.docx" in result.err) == (3, 1, True)


def test_a_docbin_keeps_its_sentences(cli, tmp_path, nlp):
    doc = Doc(
        nlp.vocab,
        ["It", "rained", "we", "left"],
        sent_starts=[True, False, True, False],
        user_data={"id": "x"},
    )
    DocBin(store_user_data=True, docs=[doc]).to_disk(tmp_path / "a.spacy")
    assert [(row["doc_id"], row["arg2"]) for row in cli("label", "a.spacy").rows] == [
        ("x", "we left")
    ]


@pytest.mark.parametrize(
    ("data", "doc_id"),
    [(b"It rained. We left.", "stdin"), (b'{"text": "It rained. We left."}\n', "1")],
)
def test_standard_input(cli, monkeypatch, data, doc_id):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
    assert [(row["doc_id"], row["arg2"]) for row in cli("label", "-").rows] == [
        (doc_id, "We left.")
    ]


def test_ready_pairs(cli, tmp_path, nlp):
    write_csv(tmp_path / "a.csv", [["Arg1", "arg 2", "label"], ["It rained.", "We left.", "gold"]])
    (expected,) = nlp.get_pipe("implicit_relation").predict_pairs([("It rained.", "We left.")])
    assert cli("label", "a.csv", "--pairs", "--keep", "label").rows == [
        {**expected, "doc_id": "1", "kept_label": "gold"}
    ]


def test_quotes_in_unquoted_tsv_are_text(cli, tmp_path):
    write(
        tmp_path / "a.tsv",
        'id\ttext\n1\t"Go," he said. We left.\n2\t"It rained. We left.\n3\tIt hailed. We left.\n',
    )
    assert [row["arg1"] for row in cli("label", "a.tsv").rows] == [
        '"Go," he said.',
        '"It rained.',
        "It hailed.",
    ]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("answer\n{0}\n{0}\nComment\n{0}\n", ["1", "2", "4"]),
        ("Exported,2024-01-01\nid;text\nA7;{0}\nA8;{0}\n".replace(",", ";"), ["A7", "A8"]),
        ("id;title;body\nx;A long day out at the lake;{0}\n", ["x"]),
    ],
)
def test_the_header_is_told_from_titles_and_data(cli, tmp_path, text, ids):
    write(tmp_path / "a.csv", text.format("It was cheap, so we bought it. However, it broke."))
    assert [(row["doc_id"], row["arg1"][:6]) for row in cli("label", "a.csv").rows] == [
        (i, "It was") for i in ids
    ]


@pytest.mark.parametrize(
    "text",
    ["id,text,\n1,It was cheap. However, it broke.,\n", "id,genre,text\n1,It rained. We left.\n"],
)
def test_a_ragged_row_is_a_bad_document(cli, tmp_path, text):
    assert cli("label", write(tmp_path / "a.csv", text)).is_one_line_about("line 2")


def test_two_stray_quotes_do_not_merge_rows(cli, tmp_path):
    write(
        tmp_path / "a.tsv",
        'id\ttext\n1\t"Go. We left.\n2\tIt hailed. We left.\n3\tIt grew. It is 5"\n',
    )
    assert [row["doc_id"] for row in cli("label", "a.tsv").rows] == ["1", "2", "3"]


def test_a_stray_nul_does_not_lose_the_rest_of_a_table(cli, tmp_path):
    write(tmp_path / "a.csv", f"id,text\n1,{' ' * 5000}\n2,It \0 rained.\n3,It hailed. We left.\n")
    assert [row["doc_id"] for row in cli("label", "a.csv").rows] == ["3"]


def test_a_column_that_a_whole_folder_lacks_fails_at_once(cli, tmp_path):
    write_csv(tmp_path / "in/a.csv", ROWS)
    write(tmp_path / "in/README.md", "It rained. We left.")
    assert cli("label", "in", "--keep", "year", "-o", "out.csv").is_one_line_about("'year'")


def test_the_only_column_of_prose_is_the_text(cli, tmp_path):
    write_csv(tmp_path / "a.csv", [["pupil", "my answer"], ["Al", TEXTS["007"]]])
    assert len(cli("label", "a.csv").rows) == 1


def test_duplicate_ids_are_reported(cli, tmp_path):
    write_csv(tmp_path / "a.csv", [ROWS[0], ROWS[1], ROWS[1]])
    result = cli("label", "a.csv")
    assert len(result.rows) == 2
    assert "Duplicate ids: 1, such as '007'" in result.err


@pytest.mark.parametrize(
    ("name", "data", "args", "words"),
    [
        ("missing.txt", None, [], ["missing.txt", "does not exist"]),
        ("a.txt", b"\x89PNG\r\n\x00\x00", [], ["a.txt", "binary"]),
        ("a.pdf", b"%PDF", [], ["plain text"]),
        ("a.docx", b"not a zip", [], ["Word"]),
        ("a.xlsx", b"not a zip", [], ["Excel"]),
        ("a.parquet", b"nonsense", [], ["Parquet"]),
        ("a.spacy", b"nonsense", [], ["DocBin"]),
        ("a.jsonl.gz", b"nonsense", [], ["gzip"]),
        (
            "a.csv",
            b"q,a\nIs it so cold out there today?,It is so cold out here today.\n",
            [],
            ["'q', 'a'", "--text-col"],
        ),
        (
            "a.csv",
            b"1,It rained all day. We left at six.\n2,It hailed all day. We left at six.\n",
            [],
            ["first row"],
        ),
        ("a.csv", b"Great product!\nIt rained. We left.\n", [], ["first row"]),
        ("a.txt", b"=" * 5000, [], ["symbols in a row"]),
        ("a.txt", b"id\ttext\n", ["--text-col", "text"], ["--input-format"]),
        ("a.csv", b"id,text\n1,x\n", ["--keep", "genre"], ["'genre'", "'id', 'text'"]),
        ("a.txt", b"x", ["--sense", "Because"], ["'Because'", "Contingency.Cause.Reason"]),
        ("a.txt", b"x", ["--fields", "sence"], ["'sence'", "sense"]),
        ("a.txt", b"x", ["--min-score", "50"], ["0 to 1"]),
        ("a.txt", b"x", ["--model", "nope"], ["'nope'", "'fast'"]),
        ("a.txt", b"x", ["--pipeline", "nope"], ["'nope'"]),
        ("a.txt", b"x", ["--pipeline", "blank:de"], ["English"]),
        ("a.txt", b"x", ["--n-process", "0"], ["1 or more"]),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(cli, tmp_path, name, data, args, words):
    if data is not None:
        (tmp_path / name).write_bytes(data)
    result = cli("label", name, "--output", "out.jsonl", *args)
    assert result.is_one_line_about(*words), result.err
    assert {path.name for path in tmp_path.iterdir()} <= {name}


def test_a_document_past_the_limit_is_refused(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_CHARS", 10)
    write(tmp_path / "a.txt", "It rained. We left.")
    assert cli("label", "a.txt").is_one_line_about("limit is 10")


def test_a_text_past_spacys_limit(cli, tmp_path):
    text = f"It rained.{' ' * 1_000_000}We left. The inn was full."
    write(tmp_path / "a.txt", text)
    assert [text[row["arg2_start"] : row["arg2_end"]] for row in cli("label", "a.txt").rows] == [
        "We left.",
        "The inn was full.",
    ]


def test_no_pair_is_lost_where_a_hosts_text_is_cut(cli, tmp_path, monkeypatch, nlp):
    host = nlp.__class__()
    host.add_pipe("sentencizer")
    host.to_disk(tmp_path / "host")
    write(
        tmp_path / "a.txt", "It rained all day. We left at six.\n\n" * 5 + "The inn was full. " * 12
    )
    whole = cli("label", "a.txt", "--pipeline", "host").rows
    monkeypatch.setattr(labeller, "HOST_CHARS", 70)
    assert cli("label", "a.txt", "--pipeline", "host").rows == whole
    assert len(whole) == 21
