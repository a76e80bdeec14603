import json
from collections import Counter

import invented
import pytest
from invented import pdtb2_row, write, write_csv

from spacy_implicit import ImplicitError
from spacy_implicit.corpora.jsonl import read_pairs, write_pairs
from spacy_implicit.corpora.pdtb import _PDTB2_FIELDS
from spacy_implicit.corpora.readers import read_corpus
from spacy_implicit.corpora.selection import LABEL_SETS, as_leaves, with_label_set
from spacy_implicit.corpora.splits import section_splits
from spacy_implicit.senses import PDTB2, PDTB3, canonical, covers, to_pdtb3


def read(path, format, **options):
    dropped = Counter()
    return read_corpus(path, format, dropped, **options), dict(dropped)


PDTB2_ROWS = [
    pdtb2_row(
        "Implicit",
        21,
        'He said "go, now"',
        "we left",
        ["Contingency.Cause.Result", "", "Temporal"],
        "so",
    ),
    pdtb2_row("Explicit", 2, "It was cheap", "it broke", ["Comparison.Pragmatic contrast"], "but"),
    pdtb2_row("EntRel", 23, "Al came", "He is tall"),
    pdtb2_row("Implicit", 2, "One", "Two", ["Elaboration"]),
]


def test_pdtb2_pipe_and_csv_agree(tmp_path):
    write(tmp_path / "a.pipe", "".join("|".join(row) + "\r\n" for row in PDTB2_ROWS))
    names = ["Other", *_PDTB2_FIELDS]
    write_csv(
        tmp_path / "a.csv",
        [names, *(["x", *(row[i] for i in _PDTB2_FIELDS.values())] for row in PDTB2_ROWS)],
    )
    pairs, dropped = read(tmp_path, "pdtb2")
    assert read(tmp_path / "a.csv", "pdtb2-csv") == (pairs, dropped)
    assert [(p.doc_id, p.kind, p.senses, p.connective) for p in pairs] == [
        ("wsj_2107", "Implicit", ("Contingency.Cause.Result", "Temporal"), "so"),
        ("wsj_0207", "Explicit", ("Comparison.Pragmatic contrast",), "but"),
        ("wsj_2307", "EntRel", (), None),
    ]
    assert pairs[0].arg2_ranges == ((10, 15), (18, 30))
    assert dropped == {"sense 'Elaboration' is not a PDTB sense": 1}


def pdtb3_row(kind, one, two, sense="", marker="", status="", width=34):
    row = [""] * width
    row[0], row[1], row[8], row[14], row[20], row[27] = kind, marker, sense, one, two, status
    return "|".join(row) + "\n"


@pytest.mark.parametrize(("encoding", "shift"), [("latin-1", 0), ("utf-8", 0), ("utf-8-sig", 1)])
def test_pdtb3_counts_characters_as_the_annotators_did(tmp_path, encoding, shift):
    (tmp_path / "raw/01").mkdir(parents=True)
    (tmp_path / "raw/01/talk_1.txt").write_bytes(
        " The café shut.\r\nWe, however, stayed.".encode(encoding)
    )
    one, two, marker = (
        ";".join(f"{a + shift}..{b + shift}" for a, b in r)
        for r in ([(1, 14)], [(16, 18), (29, 35)], [(20, 27)])
    )
    row = pdtb3_row("Explicit", one, two, "Comparison.Contrast (weak)", marker, width=41)
    write(
        tmp_path / "ann/01/talk_1_inter.txt",
        row
        + pdtb3_row("Implicit", "", "", status="Rejected")
        + pdtb3_row("AltLex", one, two, "Q/A"),
    )
    write(tmp_path / "ann/01/talk_1_intra.txt", row)
    (pair, question), dropped = read(tmp_path, "pdtb3")
    assert (pair.doc_id, pair.arg1, pair.arg2, pair.connective, pair.senses) == (
        "talk_1",
        "The café shut",
        "We stayed",
        "however",
        ("Comparison.Contrast",),
    )
    assert question.kind == "Hypophora"
    assert dropped == {"rejected in adjudication": 1, "repeats another row": 1}


def test_gum_counts_tokens_past_multiword_lines_and_empty_nodes(tmp_path):
    def line(number, form, misc="_"):
        return f"{number}\t{form}\t_\t_\t_\t_\t_\t_\t_\t{misc}\n"

    first = (
        line(1, "It")
        + line("2-3", "won't")
        + line(2, "wo")
        + line(3, "n't")
        + line("3.1", "do")
        + line(4, "go", "SpaceAfter=No")
        + line(5, ".")
    )
    write(
        tmp_path / "dep/GUM_news_a.conllu",
        f"# newpar\n{first}\n# newpar\n{invented.conllu_sentence('We left .')}",
    )
    senses = ["Cmparison.Concession", "Contingency.Cause+belief.Reason+belief ", "NoRel"]
    write(
        tmp_path / "rst/gdtb/pdtb/gold/00/GUM_news_a",
        "".join(invented.gdtb_row("Implicit", "but", s, "a", "_;1-4;6-8") for s in senses),
    )
    write(tmp_path / "rst/gdtb/pdtb/gold/00/GUM_reddit_b", "masked\n")
    write(tmp_path / "splits.md", "## dev\n  * GUM_news_a\n  * GUM_reddit_b\n")
    (pair,), dropped = read(tmp_path, "gum")
    assert (pair.arg1, pair.sentences, pair.sentence_start, pair.same_paragraph) == (
        "It won't go",
        ("It won't go.", "We left."),
        14,
        False,
    )
    assert (pair.senses, pair.split, pair.genre) == (
        ("Comparison.Concession", "Contingency.Cause+Belief.Reason+Belief"),
        "dev",
        "news",
    )
    assert sum(dropped.values()) == 3


def test_discogem_keeps_the_sentences_at_the_gap(data):
    pairs, dropped = read(data / "discogem", "discogem")
    assert (pairs[0].arg2, pairs[0].senses, pairs[0].split) == (
        "It broke into many pieces.",
        ("Contingency.Cause.Result",),
        "dev",
    )
    assert not any("May" in pair.arg1 for pair in pairs)
    assert dropped == {"label 'norel' is not a sense": 1}


def conll_relation(number, kind, sense, connective=None):
    def span(text, first):
        return {
            "RawText": text,
            "CharacterSpanList": [[first, first + 9]],
            "TokenList": [[first, first + 2, first, 0, 0]],
        }

    marker = span(connective, 10) if connective else {"RawText": "", "CharacterSpanList": []}
    return {
        "DocID": "wsj_2200",
        "ID": number,
        "Type": kind,
        "Sense": sense,
        "Arg1": span("It was cheap", 0),
        "Arg2": span("it broke", 20),
        "Connective": marker,
    }


def test_conll16_in_and_out(cli, tmp_path):
    gold = [
        conll_relation(1, "Implicit", ["Expansion.Restatement", "Temporal.Synchrony"]),
        conll_relation(2, "Explicit", ["Contingency.Cause.Reason"], "just because"),
        conll_relation(3, "EntRel", ["EntRel"]),
    ]
    path = write(tmp_path / "relations.json", "".join(json.dumps(row) + "\n" for row in gold))
    pairs, _ = read(tmp_path, "conll16")
    assert [(p.senses, p.split) for p in pairs] == [
        (tuple(gold[0]["Sense"]), "dev"),
        (tuple(gold[1]["Sense"]), "dev"),
        ((), "dev"),
    ]
    assert cli("evaluate", path, "--format", "conll16", "--export", "output.json").status == 0
    rows = [json.loads(line) for line in (tmp_path / "output.json").read_text().splitlines()]
    assert [(row["ID"], len(row["Sense"]), row["Arg2"]) for row in rows] == [
        (i, 1, {"TokenList": [20]}) for i in (1, 2, 3)
    ]
    assert (rows[0]["Connective"], rows[1]["Type"], rows[1]["Sense"]) == (
        {"TokenList": []},
        "Explicit",
        ["Contingency.Cause.Reason"],
    )
    assert all(row["Sense"][0] in [*PDTB2, "EntRel"] for row in rows)


RELS = [
    (
        "doc unit1_toks unit2_toks unit1_txt unit2_txt s1_toks s2_toks unit1_sent unit2_sent dir "
        "rel_type orig_label label"
    ).split(),
    [
        "GUM_news_a",
        "1-2,4",
        "5-8",
        "It <*> rained",
        "So we left .",
        "1-4",
        "5-8",
        "It really rained .",
        "So we left .",
        "1>2",
        "explicit",
        "contingency.cause.result",
        "causal",
    ],
    [
        "GUM_reddit_b",
        "1",
        "2",
        "__ _",
        "___",
        "__",
        "___",
        "1",
        "2",
        "__",
        "___",
        "1<2",
        "implicit",
        "expansion.conjunction",
        "conjunction",
    ],
    [
        "d",
        "1-2",
        "3-4",
        "Al sang",
        "Bo danced",
        "1-4",
        "1-4",
        "x",
        "x",
        "1<2",
        "Expansion.Conjunction;Temporal.Synchronous",
        "conjunction",
    ],
]


def test_disrpt_in_and_out(cli, tmp_path):
    path = write(tmp_path / "eng.pdtb.x_dev.rels", "".join("\t".join(row) + "\n" for row in RELS))
    (first, second), dropped = read(path, "disrpt")
    assert (first.arg1, first.arg2, first.kind, first.split, first.adjacent) == (
        "It rained",
        "So we left .",
        "Explicit",
        "dev",
        True,
    )
    assert (second.senses, second.adjacent) == (
        ("Expansion.Conjunction", "Temporal.Synchronous"),
        False,
    )
    assert dropped == {"masked text": 1}
    assert cli("evaluate", path, "--format", "disrpt", "--export", "out.rels").status == 0
    rows = [line.split("\t") for line in (tmp_path / "out.rels").read_text().splitlines()]
    assert [row[:-1] for row in rows] == [row[:-1] for row in RELS]
    assert [row[-1] for row in rows[:3]] == ["label", "causal", "_"]


def test_a_users_table(tmp_path):
    rows = [
        ["My pairs"],
        [],
        ["Arg1", "ARG2", "Sense"],
        ["A.", "B.", "Why"],
        ["C.", "D.", "why ; comparison.contrast"],
        ["E.", "F.", ""],
    ]
    pairs, dropped = read(
        write_csv(tmp_path / "a.csv", rows, delimiter=";", encoding="utf-16"), "table"
    )
    assert [pair.senses for pair in pairs] == [("Why",), ("Why", "Comparison.Contrast")]
    assert dropped == {"no sense": 1}


@pytest.mark.parametrize(
    ("format", "name", "text"),
    [
        ("pdtb2", "a.pipe", "\nImplicit|02|07\n"),
        ("pdtb2", "a.pipe", "\n" + "|".join(pdtb2_row("Implied", 2, "a", "b"))),
        ("pdtb3", "gold/a", "\n" + pdtb3_row("Implicit", "0..2", "3..999", "Temporal")),
        ("pdtb3", "gold/a", "\n" + pdtb3_row("Implicit", "0-2", "3..4", "Temporal")),
        ("conll16", "a.json", '\n{"DocID": "x"}'),
        ("disrpt", "a.rels", "\na\tb\n"),
        ("table", "a.csv", "arg1,arg2,sense,split\na,b,c,later\n"),
        ("converted", "a.jsonl", '\n{"text": "x"}'),
    ],
)
def test_a_bad_row_names_its_file_and_line(tmp_path, format, name, text):
    write(tmp_path / "raw/a", "It rained.")
    with pytest.raises(ImplicitError, match=f"{name}, line 2"):
        read(write(tmp_path / name, text), format)


def test_convert_says_what_it_dropped(cli, tmp_path):
    write(tmp_path / "a.pipe", "".join("|".join(row) + "\n" for row in PDTB2_ROWS))
    result = cli(
        "convert",
        "a.pipe",
        "--format",
        "pdtb2",
        "--sections",
        "lin",
        "--labels",
        "11",
        "-o",
        "out.jsonl",
    )
    assert "dropped 2 rows" in result.err
    assert "Dropped 1: sense is outside the 11-way set" in result.err
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [(r["senses"], r["section"], r["split"], r["arg2_end"]) for r in rows] == [
        (["Contingency.Cause"], 21, "train", 30),
        ([], 23, "test", 30),
    ]
    assert cli("convert", "a.pipe", "--format", "pdtb2", "-o", "out.jsonl").is_one_line_about(
        "--overwrite"
    )


def test_our_format_round_trips_and_refuses_a_newer_one(data, tmp_path):
    pairs, _ = read(data / "gum", "gum")
    write_pairs(tmp_path / "a.jsonl", pairs)
    assert list(read_pairs([tmp_path / "a.jsonl"])) == pairs
    write(tmp_path / "a.jsonl", '{"format_version": 2}')
    with pytest.raises(ImplicitError, match="Upgrade"):
        list(read_pairs([tmp_path / "a.jsonl"]))


@pytest.mark.parametrize(
    ("scheme", "dev", "test", "training"),
    [
        ("lan2013", [0, 1], [21, 22], 19),
        ("ji", [0, 1], [21, 22], 19),
        ("lin", [22], [23], 20),
        ("kim", [0, 1], [23, 24], 21),
        ("kim1", [2, 3], [0, 1], 21),
    ],
)
def test_section_splits(scheme, dev, test, training):
    found = {
        split: [n for n, own in sorted(section_splits(scheme).items()) if own == split]
        for split in ("train", "dev", "test")
    }
    assert (found["dev"], found["test"], len(found["train"])) == (dev, test, training)


def test_the_hierarchies():
    assert {name: len(labels) for name, labels in LABEL_SETS.items()} == {
        "4": 4,
        "11": 11,
        "14": 14,
    }
    assert all(to_pdtb3(sense) in PDTB3 for sense in PDTB2)
    assert (
        to_pdtb3("Expansion.Restatement.Specification")
        == "Expansion.Level-of-detail.Arg2-as-detail"
    )
    assert canonical("expansion.exception.arg2-as-except") == "Expansion.Exception.Arg2-as-excpt"
    with pytest.raises(ImplicitError, match="4, 11, 14"):
        with_label_set([], "5", Counter())


def test_a_class_covers_senses_of_the_other_hierarchy():
    detail = "Expansion.Level-of-detail.Arg2-as-detail"
    assert [label for label in LABEL_SETS["11"] if covers(label, detail)] == [
        "Expansion.Restatement"
    ]
    assert covers("Expansion", detail)
    assert covers("Temporal.Synchronous", "Temporal.Synchrony")
    assert covers("cause", "Contingency.Cause.Reason")
    assert not covers("Comparison.Pragmatic contrast", "Comparison.Contrast")


def test_no_class_lies_under_another():
    labelled = [("A.x",)] * 9 + [("A",)] + [("B.y.1",)] * 3 + [("B.y",)] * 2
    assert as_leaves(labelled) == {"A.x": "A.x", "B.y.1": "B.y", "B.y": "B.y"}
