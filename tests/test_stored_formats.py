"""What a release stored must open in every later one. Add fixtures; never remake these."""

import pytest
import spacy
from invented import FIXTURES
from spacy.tokens import DocBin

from spacy_implicit import ImplicitError
from spacy_implicit.corpora.jsonl import read_pairs


@pytest.mark.parametrize(("version", "score"), [(1, 0.999786), (2, 0.788934)])
def test_a_model_folder(version, score):
    nlp = spacy.blank("en")
    nlp.add_pipe("implicit_relation", config={"model": str(FIXTURES / f"format-{version}/model")})
    (relation,) = nlp(
        "The baker dropped the lamp. It broke into many pieces."
    )._.discourse_relations
    assert (relation.kind, relation.sense) == ("Implicit", "Contingency.Cause.Result")
    assert relation.sense_score == pytest.approx(score, abs=0.02)


def test_a_docbin(nlp):
    (doc,) = DocBin().from_disk(FIXTURES / "format-1/docs.spacy").get_docs(nlp.vocab)
    first, second = doc._.discourse_relations
    assert (first.cause.text, first.sense_score, first.same_paragraph) == (
        "The baker dropped the lamp.",
        0.999786,
        True,
    )
    assert (second.kind, second.connective, second.label) == ("Explicit", "However", "Comparison")
    assert doc._.polarity_counts["negative"] == 2
    doc.user_data["._.", "discourse_relations_data", first.arg2.start_char, None][
        "format_version"
    ] = 99
    with pytest.raises(ImplicitError, match="Upgrade"):
        _ = doc._.discourse_relations


def test_a_converted_corpus():
    pairs = list(read_pairs([FIXTURES / "format-1/corpus.jsonl"]))
    assert [pair.kind for pair in pairs] == ["Implicit", "Explicit", "EntRel"]
    assert (pairs[1].senses, pairs[1].connective, pairs[1].split) == (
        ("Contingency.Cause.Result",),
        "so",
        "train",
    )
    assert pairs[1].sentences[1] == "So, it broke into many pieces."
