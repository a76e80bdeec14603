import json

import numpy as np
import pytest
from scipy.special import softmax

import spacy_implicit
from spacy_implicit.records import Pair
from spacy_implicit.reports.evaluation import score_kinds, score_senses


def test_scores_stand_beside_their_baselines():
    senses = ["Temporal.Synchronous", "Expansion.Conjunction", "Expansion.Equivalence", "Expansion"]
    pairs = [
        Pair(f"d{i}", "a", "b", "Implicit", (sense,), genre="news")
        for i, sense in enumerate(senses)
    ]
    guesses = ["Temporal.Synchronous", *["Expansion.Conjunction"] * 3]
    records = [
        {"sense": s, "label": s.split(".")[0], "score": 0.9, "sense_score": 0.5} for s in guesses
    ]
    report = score_senses(pairs, records, senses[:2])
    one, two = report["levels"].values()
    assert (one["accuracy"]["value"], one["majority"]["accuracy"]["value"]) == (100, 75)
    assert one["classes"]["Temporal"]["always_yes_f1"]["value"] == 40
    assert two["accuracy"]["value"] == 66.67
    assert report["genres"]["news"]["majority"] == 75


def test_a_gap_with_no_pair_is_an_error():
    gaps = [Pair("d", "a", "b", "EntRel")] * 2
    report = score_kinds(gaps, [None, {"kind": "EntRel", "label": None, "score": 0.6}])
    assert (report["found"], report["kind_and_label"]["value"]) == (50, 50)


def test_evaluate_scores_gold_arguments_and_running_text(cli, converted, tmp_path):
    result = cli(
        "evaluate", converted / "gdtb.jsonl", "--texts", converted / "texts.jsonl", "-o", "out"
    )
    assert all(
        words in result.out
        for words in ("on gold arguments", "on running text", "Always-yes", "Coverage", "By genre")
    )
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert (report["split"], report["corpora"]["gdtb"]["implicit"]["pairs"]) == ("test", 12)
    assert report["corpora"]["gdtb"]["running_text"]["classes"]["Explicit"]["f1"]["value"] == 100
    for name in ("reliability.png", "confusion-gdtb-level-2.png"):
        assert (tmp_path / "out" / name).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "arg2", ["The bus could slide into an awful ditch.", "Still, we could not stop."]
)
def test_an_explanations_parts_sum_to_the_models_own_score(nlp, arg2):
    found = spacy_implicit.explain("The road was not good.", arg2)
    (record,) = nlp.get_pipe("implicit_relation").predict_pairs([("The road was not good.", arg2)])
    assert found.record == record
    assert sum(part.score for part in found.parts) == pytest.approx(found.logits[found.sense])
    expected = [record["scores"][sense] for sense in found.logits]
    np.testing.assert_allclose(softmax(list(found.logits.values())), expected, atol=2e-5)
    parts = {part.name: part for part in found.parts}
    assert {"arg2.modality=can", "arg1.polarity=negated_positive"} <= set(parts)
    assert parts["encoder"].shared != 0


def test_a_words_effect_is_what_leaving_it_out_costs(nlp):
    component = nlp.get_pipe("implicit_relation")
    found = component.explain("The road was icy.", "The bus slid away.", kind="Implicit")
    (without,) = component.predict_pairs([("The road was icy.", "The bus away.")], kind="Implicit")
    (effect,) = (word.effect for word in found.words if word.word == "slid")
    assert effect == pytest.approx(
        found.record["scores"][found.sense] - without["scores"][found.sense], abs=1e-6
    )


def test_explain_on_the_command_line(cli):
    assert "| encoder" in cli("explain", "It rained.", "We left.").out
    assert (
        cli("explain", "It rained.", "We left.", "--json").rows[0]["record"]["arg2"] == "We left."
    )
    assert cli("explain", "It rained.", " ").is_one_line_about("empty")
