import json
import subprocess
import sys

import pytest
import spacy
from spacy.tokens import Doc, DocBin

from spacy_implicit import ImplicitError
from spacy_implicit.linguistics.connectives import PRIORS
from spacy_implicit.records import FLAT_FIELDS

TEXT = (
    "The road was icy. The bus slid into a ditch. However, nobody was hurt.\n\nWho called? "
    "The driver did."
)
PAIRS = [
    ("The mill closed.", "Hundreds lost their jobs."),
    ("We stayed at home.", "It was raining too hard to go out."),
    ("She opened the door.", "She walked down the hall."),
    ("Many birds migrate.", "Swallows fly to Africa every autumn."),
]


def records(doc):
    return [relation.to_dict() for relation in doc._.discourse_relations]


def run_python(code, *args):
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, args)], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_cause_comes_with_its_direction(any_nlp):
    result, reason = (any_nlp(" ".join(pair))._.discourse_relations[0] for pair in PAIRS[:2])
    assert (result.kind, result.label, result.sense) == (
        "Implicit",
        "Contingency",
        "Contingency.Cause.Result",
    )
    assert (result.cause.text, result.effect.text) == PAIRS[0]
    assert (reason.sense, reason.connective) == ("Contingency.Cause.Reason", "because")
    assert (reason.effect.text, reason.cause.text) == PAIRS[1]


def test_an_explicit_connective(any_nlp):
    (relation,) = any_nlp("It was cheap. However, it broke.")._.discourse_relations
    assert (relation.kind, relation.label, relation.connective, relation.cause) == (
        "Explicit",
        "Comparison",
        "However",
        None,
    )


@pytest.mark.parametrize(
    ("text", "connective", "sense"),
    [
        ("It rained. And as a result, we left.", "And as a result", "Contingency.Cause.Result"),
        ("He is rich. He is sad, though.", "though", "Comparison.Concession.Arg2-as-denier"),
        ("I left early. Because nobody helped.", "Because", "Contingency.Cause.Reason"),
    ],
)
def test_an_explicit_sense_has_its_direction(nlp, text, connective, sense):
    (record,) = nlp.get_pipe("implicit_relation").predict_pairs([text.split(". ")], "Explicit")
    assert (record["connective"], record["sense"]) == (connective, sense)


def test_so_many_is_no_connective(any_nlp):
    assert any_nlp("She ran. So many others stayed.")._.discourse_relations[0].kind != "Explicit"


def test_a_question_and_its_answer_have_no_sense(nlp):
    (relation,) = nlp("Why did the mill close? It ran out of wool.")._.discourse_relations
    assert (relation.kind, relation.label, relation.sense, relation.connective) == (
        "Hypophora",
        None,
        None,
        None,
    )
    assert relation.score == relation.sense_score == relation.kind_scores["Hypophora"]


def test_scores_are_consistent(nlp):
    for relation in nlp(TEXT)._.discourse_relations:
        scores = relation.scores
        assert tuple(relation.to_dict()) == FLAT_FIELDS
        assert sum(p for sense, p in scores.items() if "." not in sense) == pytest.approx(
            1, abs=1e-12
        )
        assert sum(relation.kind_scores.values()) == pytest.approx(1, abs=1e-5)
        for parent in scores:
            if children := [p for sense, p in scores.items() if sense.rpartition(".")[0] == parent]:
                assert sum(children) == pytest.approx(scores[parent], abs=1e-12)
        if relation.sense:
            assert relation.sense.startswith(relation.label)
            assert relation.score == pytest.approx(
                relation.kind_scores[relation.kind] * scores[relation.label], abs=1e-6
            )
            assert 0 < relation.sense_score <= relation.score <= 1


def test_the_suggested_connective_agrees_with_the_sense(nlp):
    for record in nlp.get_pipe("implicit_relation").predict_pairs(PAIRS, kind="Implicit"):
        assert PRIORS[record["connective"]] == record["sense"]
        assert record["score"] == record["scores"][record["label"]]


def test_every_route_gives_the_same_answer(nlp):
    ready = nlp.get_pipe("implicit_relation").predict_pairs(PAIRS)
    alone = [records(nlp(" ".join(pair)))[0] for pair in PAIRS]
    assert [records(doc)[0] for doc in nlp.pipe(" ".join(pair) for pair in PAIRS)] == alone
    for record, expected in zip(ready, alone, strict=True):
        assert "arg1_start" not in record
        assert all(
            record[key] == expected[key]
            for key in ("kind", "sense", "connective", "score", "scores")
        )


def test_threads_change_nothing(nlp):
    threaded = spacy.blank("en")
    threaded.add_pipe("implicit_relation", config={"threads": 3})
    assert records(threaded(f"{TEXT} " * 8)) == records(nlp(f"{TEXT} " * 8))


def test_a_long_argument_is_cut_at_its_far_end(nlp):
    model = nlp.get_pipe("implicit_relation").relation_model
    filler = "and so on " * 40
    vectors = model.encoder(
        [(f"{far} {filler}{near}.", f"{near} {filler}{far}.") for far, near in ("ab", "cb", "ac")]
    )
    assert (vectors[0] == vectors[1]).all()
    assert (vectors[0] != vectors[2]).any()
    assert (
        nlp(f"We left. It went on {filler}forever.")
        ._.discourse_relations[0]
        .arg2.text.endswith("forever.")
    )


def test_the_relation_of_a_span(any_nlp):
    doc = any_nlp(TEXT)
    assert [sentence._.discourse_relation for sentence in doc.sents] == [
        None,
        *doc._.discourse_relations,
    ]
    assert doc[6:]._.discourse_relation is None
    assert doc[5:6]._.discourse_relation.arg2.text == "The bus slid into a ditch."


def test_a_marker_does_not_hide_a_sentences_relation(nlp):
    doc = nlp("Ann: running late\nBo: no problem")
    assert [sentence._.discourse_relation for sentence in doc.sents] == [
        None,
        *doc._.discourse_relations,
    ]


def test_the_hosts_annotation_is_not_changed(parsing_nlp):
    text, columns = f"Trip Report\n\n{TEXT}", ["SENT_START", "TAG", "LEMMA", "HEAD", "DEP"]
    assert (
        parsing_nlp(text).to_array(columns)
        == parsing_nlp(text, disable=["implicit_relation"]).to_array(columns)
    ).all()


def test_the_hosts_sentences_are_used_and_old_relations_cleared(nlp):
    doc = nlp("It rained; we left. The inn was full.")
    doc[3].is_sent_start, doc[6].is_sent_start = True, False
    assert [(r["arg1"], r["arg2"]) for r in records(nlp(doc))] == [
        ("It rained;", "we left. The inn was full.")
    ]


def test_relations_survive_saving_and_joining(nlp):
    doc = nlp(TEXT)
    as_json = json.loads(json.dumps(doc.to_json(underscore=["discourse_relations"])))
    stored = DocBin().from_bytes(DocBin(store_user_data=True, docs=[doc]).to_bytes())
    for copy in (
        Doc(nlp.vocab).from_bytes(doc.to_bytes()),
        Doc(nlp.vocab).from_json(as_json),
        *stored.get_docs(nlp.vocab),
        doc.copy(),
    ):
        assert records(copy) == records(doc)
    joined = Doc.from_docs([doc, doc])._.discourse_relations
    assert [(r.arg1.text, r.arg2.text, r.sense) for r in joined] == [
        (r["arg1"], r["arg2"], r["sense"]) for r in records(doc)
    ] * 2
    assert [r.pair for r in joined] == list(range(8))


def test_a_part_of_a_doc_has_only_its_own_relations(nlp):
    part = nlp(TEXT)[5:18].as_doc(copy_user_data=True)
    assert [r.arg2.text for r in part._.discourse_relations] == ["However, nobody was hurt."]


def test_two_models_share_a_pipeline():
    nlp = spacy.blank("en")
    nlp.add_pipe("implicit_relation")
    nlp.add_pipe(
        "implicit_relation",
        name="other",
        config={"extension": "other_relations", "within_paragraphs": True},
    )
    doc = nlp(TEXT)
    assert (len(doc._.discourse_relations), len(doc._.other_relations)) == (4, 3)
    assert doc[5:]._.other_relation == doc[5:]._.discourse_relation


@pytest.mark.parametrize("factory", ["implicit_relation", "discourse_attributes"])
def test_another_language_is_refused(factory):
    with pytest.raises(ImplicitError, match="English"):
        spacy.blank("de").add_pipe(factory)


@pytest.mark.parametrize("pairs", [["ab"], [("a", None)], [("It rained.", " ")], [("a", "b", "c")]])
def test_a_bad_pair_is_named(nlp, pairs):
    with pytest.raises(ImplicitError, match="Pair 0"):
        nlp.get_pipe("implicit_relation").predict_pairs(pairs)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_several_processes_after_the_parent_has_labelled(method):
    code = """if True:
        import multiprocessing, sys, spacy
        multiprocessing.set_start_method(sys.argv[1])
        nlp = spacy.blank("en")
        nlp.add_pipe("implicit_relation", config={"threads": 2})
        expected = nlp(sys.argv[2])._.discourse_relations
        docs = nlp.pipe([sys.argv[2]] * 3, n_process=2, batch_size=1)
        print([doc._.discourse_relations == expected for doc in docs])
    """
    assert run_python(code, method, f"{TEXT} " * 4).strip() == "[True, True, True]"


def test_other_spacy_users_import_nothing_heavy():
    code = """if True:
        import sys, spacy, spacy.lang.en
        before = set(sys.modules)
        spacy.blank("en")
        print(*(set(sys.modules) - before))
    """
    imported = run_python(code).split()
    assert "spacy_implicit.factories" in imported
    heavy = (
        "sklearn",
        "scipy",
        "onnxruntime",
        "tokenizers",
        "spacy_implicit.linguistics",
        "spacy_implicit.learning",
    )
    assert not [name for name in imported if name.startswith(heavy)]


def test_importing_the_package_is_enough_to_read_a_docbin(nlp, tmp_path):
    DocBin(store_user_data=True, docs=[nlp(TEXT)]).to_disk(tmp_path / "docs.spacy")
    code = """if True:
        import sys, spacy_implicit
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab
        print(next(DocBin().from_disk(sys.argv[1]).get_docs(Vocab()))._.discourse_relations[1].connective)
    """
    assert run_python(code, tmp_path / "docs.spacy").strip() == "However"
