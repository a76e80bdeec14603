import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import f1_score

from spacy_implicit.learning import metrics
from spacy_implicit.learning.calibration import calibrate
from spacy_implicit.learning.metrics import Confusion
from spacy_implicit.learning.nesting import kinship, nested


def test_macro_f1_agrees_with_scikit_learn():
    gold, guesses = np.random.default_rng(0).choice(list("abc"), (2, 200))
    found = Confusion.of([[g] for g in gold], list(guesses), ["d"] * 200).estimate(metrics.macro_f1)
    assert found.value == pytest.approx(100 * f1_score(gold, guesses, average="macro"))


def test_either_gold_sense_is_right_and_an_error_goes_to_the_first():
    found = Confusion.of([["a", "b"], ["a", "b"]], ["b", "c"], ["d", "d"])
    assert found.counts.tolist() == [[0, 0, 1], [0, 1, 0], [0, 0, 0]]


def test_always_yes_f1():
    found = Confusion.of([["a"], ["b"], ["b"], ["b"]], ["b"] * 4, list("wxyz"))
    assert found.estimate(metrics.always_yes_f1, "a").value == pytest.approx(40)


def test_whole_documents_are_resampled_and_systems_are_paired():
    gold, guesses = [["a"]] * 200, ["a"] * 100 + ["b"] * 100
    by_document = Confusion.of(gold, guesses, ["one"] * 100 + ["two"] * 100).estimate(
        metrics.accuracy
    )
    assert by_document.to_dict() == {"value": 50, "low": 0, "high": 100}
    assert (by_document - by_document).to_dict() == {"value": 0, "low": 0, "high": 0}
    assert (
        Confusion.of(gold, guesses, list(map(str, range(200))))
        .estimate(metrics.accuracy)
        .to_dict()["low"]
        > 40
    )


def test_calibration_error_and_thresholds():
    found = metrics.calibration([0.95, 0.95, 0.55, 0.55], [True, True, True, False])
    assert found["error"] == pytest.approx(0.05)
    assert {"threshold": 0.6, "coverage": 50, "precision": 100} in found["thresholds"]


def test_overconfident_scores_are_scaled_back():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(4000, 3))
    (scale,) = calibrate([3 * logits], rng.multinomial(1, softmax(logits, axis=1))).scales
    assert scale == pytest.approx(1 / 3, abs=0.03)


def test_classes_and_the_senses_within_them_are_calibrated_apart():
    kin = kinship(["a", "a", "b", "b"])
    found = softmax(nested(np.log([0.6, 0.2, 0.1, 0.1]), kin, 0.5))
    assert found == pytest.approx([1 / 2, 1 / 6, 1 / 6, 1 / 6])
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(4000, 4))
    targets = rng.multinomial(1, softmax(nested(logits, kin, 0.5), axis=1))
    fitted = calibrate([logits], targets, kin=kin)
    assert (fitted.scales[0], fitted.power) == pytest.approx((1, 0.5), abs=0.06)
    assert calibrate([logits], targets, kin=kinship(list("abcd"))).power == 1
