import json

import pytest

from spacy_implicit.corpora.jsonl import read_pairs
from spacy_implicit.linguistics.connective_senses import count_senses, with_priors
from spacy_implicit.records import Pair
from spacy_implicit.training import mining

COUNTS = with_priors({})


def mined(text, counts=COUNTS):
    return [(p.arg1, p.connective, p.arg2) for p in mining.from_text("d", text, counts)]


@pytest.mark.parametrize(
    ("marked", "connective", "plain"),
    [
        ("However, the lid broke.", "however", "The lid broke."),
        ("The lid, however, broke off.", "however", "The lid broke off."),
        ("The lid broke, though.", "though", "The lid broke."),
        ("The lid also broke.", "also", "The lid broke."),
        ('"But the lid broke," he said.', "but", '"The lid broke," he said.'),
        ("As a result, Ann sold it.", "as a result", "Ann sold it."),
    ],
)
def test_the_connective_leaves_no_trace(marked, connective, plain):
    assert mined(f"The pot was cheap. {marked}") == [("The pot was cheap.", connective, plain)]


@pytest.mark.parametrize(
    "second",
    [
        "So many others stayed home.",
        "Then president Lund signed it.",
        "The then president signed it.",
        "However hard she tried, it stuck.",
        "As a result of the rain, we left.",
        "Instead of tea, we had milk.",
        "When it rained, we went home.",
        "Since 1990 it has been shut.",
        "But she also sold the lid.",
        "It was sold after the long war.",
    ],
)
def test_other_uses_are_rejected(second):
    assert mined(f"The pot was cheap. {second}") == []


def test_clauses():
    assert mined("We stayed at home because the road was icy.") == [
        ("We stayed at home.", "because", "The road was icy.")
    ]


def test_senses_are_learned_by_counting():
    gold = [Pair("d", "a", "b", "Explicit", ("Comparison.Contrast",), "Then")] * 2
    (pair,) = mining.from_text(
        "d", "The pot was cheap. Then the lid broke.", with_priors(count_senses(gold))
    )
    assert pair.senses == ("Comparison.Contrast",)


def test_precision_against_annotation(converted):
    gold = list(read_pairs([converted / "gdtb.jsonl"]))
    document = json.loads((converted / "texts.jsonl").read_text().splitlines()[0])
    found = list(
        mining.from_text(document["id"], document["text"] + " But nobody marked this.", COUNTS)
    )
    assert mining.measure_precision(found, gold) == mining.Precision(
        mined=5, discourse_use=4, same_label=4
    )


def test_held_out_documents_are_never_mined(cli, converted, tmp_path):
    assert (
        cli(
            "mine",
            converted / "texts.jsonl",
            "--corpus",
            converted / "gdtb.jsonl",
            "-o",
            "out.jsonl",
        ).status
        == 0
    )
    training = {
        pair.doc_id for pair in read_pairs([converted / "gdtb.jsonl"]) if pair.split == "train"
    }
    found = list(read_pairs([tmp_path / "out.jsonl"]))
    assert {pair.doc_id for pair in found} == training
    assert {pair.corpus for pair in found} == {"exp", "raw"}
    assert all(
        pair.arg2[0].isupper() and pair.connective not in pair.arg2.lower() for pair in found
    )
