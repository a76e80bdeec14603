import json
import shutil
import sys
from dataclasses import replace

import invented
import numpy as np
import pytest
import spacy
from invented import write, write_csv

from spacy_implicit import ImplicitError
from spacy_implicit.corpora.jsonl import read_pairs
from spacy_implicit.corpora.splits import fold_of
from spacy_implicit.linguistics.connectives import PRIORS
from spacy_implicit.pipeline import storage
from spacy_implicit.pipeline.model import Head
from spacy_implicit.records import Pair
from spacy_implicit.training.fit import Settings, fit
from spacy_implicit.training.heads import held_out_folds

TEXT = "The judge dropped the vase. It broke into many pieces."
OWN = {"Contingency.Cause.Result": "mishap", "Comparison.Contrast": "quarrel"}


def with_model(model):
    nlp = spacy.blank("en")
    nlp.add_pipe("implicit_relation", config={"model": str(model)})
    return nlp


@pytest.fixture
def own_model(cli, tmp_path):
    rows = [
        [invented.natural(one), invented.natural(two), OWN.get(sense, "other")]
        for sense, _, one, two in invented.examples(60)
    ]
    write_csv(tmp_path / "pairs.csv", [["arg1", "arg2", "sense"], *rows])
    result = cli("train", "pairs.csv", "--format", "table", "-o", "model", "--seed", "3")
    assert result.status == 0, result.err
    return tmp_path / "model"


def test_a_small_table_with_its_own_labels(own_model, cli):
    nlp = with_model(own_model)
    (record,) = nlp.get_pipe("implicit_relation").predict_pairs([TEXT.split(". ")], kind="Implicit")
    assert (record["label"], record["sense"], sorted(record["scores"])) == (
        "mishap",
        "mishap",
        ["mishap", "other", "quarrel"],
    )
    assert (
        nlp("Why did the mill close? It ran out of wool.")._.discourse_relations[0].kind
        == "Hypophora"
    )
    card = (own_model / "README.md").read_text()
    assert all(word in card for word in ("mishap", "seed", "spacy", "Majority"))
    assert cli("train", "pairs.csv", "--format", "table", "-o", "model").is_one_line_about(
        "--overwrite"
    )
    assert cli(
        "train", "pairs.csv", "--format", "table", "-o", ".", "--overwrite"
    ).is_one_line_about("other than a model")


def test_a_label_without_a_direction_gets_a_connective_that_has_the_right_one():
    labelled = [
        Pair(str(i), one, two, "Implicit", ("cause" if "Cause" in sense else "contrast",))
        for i, (sense, _, one, two) in enumerate(invented.examples(40))
        if sense in OWN
    ]
    model = fit(labelled, [], Settings(alpha=30.0))
    pairs = [
        ("The river burst its banks.", "The village was flooded."),
        ("We stayed at home.", "It was raining."),
    ]
    found = model.predict_texts(pairs, "Implicit")
    assert [(p.sense, PRIORS[p.connective]) for p in found] == [
        ("cause", "Contingency.Cause.Result"),
        ("cause", "Contingency.Cause.Reason"),
    ]


def test_a_trained_model_is_saved_with_its_pipeline(own_model, tmp_path):
    nlp = with_model(own_model)
    expected, data = nlp(TEXT)._.discourse_relations, nlp.to_bytes()
    nlp.to_disk(tmp_path / "saved")
    shutil.rmtree(own_model)
    for loaded in (spacy.load(tmp_path / "saved"), with_model("fast").from_bytes(data)):
        loaded.initialize()
        assert loaded(TEXT)._.discourse_relations == expected


def test_the_seed_fixes_the_model_and_held_out_data_is_unused(converted):
    pairs, synthetic = (
        list(read_pairs([converted / name])) for name in ("gdtb.jsonl", "synthetic.jsonl")
    )
    settings = Settings(encoder="fast", max_auxiliary=100, alpha=0.1)
    whole = fit(pairs, synthetic, settings)
    assert (
        whole.digest
        == fit([pair for pair in pairs if pair.split == "train"], synthetic, settings).digest
    )
    assert sum(whole.card["synthetic_pairs"].values()) == 100


def test_few_labels_do_not_shape_the_shared_structure(converted):
    pairs, synthetic = (
        list(read_pairs([converted / name])) for name in ("gdtb.jsonl", "synthetic.jsonl")
    )
    swap = {"Comparison.Contrast": "Expansion.Conjunction"}
    others = [replace(p, senses=tuple(swap.get(s, s) for s in p.senses)) for p in pairs]
    settings = Settings(features="words", alpha=0.1)
    theta = fit(pairs, synthetic, settings).theta
    assert len(theta) > 0
    np.testing.assert_allclose(fit(others, synthetic, settings).theta, theta, atol=1e-6)
    alone = fit(pairs, [], settings)
    assert (len(alone.theta), alone.card["settings"]["sharing"]) == (0, 0)


def test_too_few_auxiliary_pairs_leave_the_base_models_structure(converted):
    pairs, synthetic = (
        list(read_pairs([converted / name])) for name in ("gdtb.jsonl", "synthetic.jsonl")
    )
    base = storage.load_model("fast").theta
    theta = fit(pairs, synthetic[:5], Settings(alpha=0.1)).theta
    np.testing.assert_array_equal(theta[:, : base.shape[1]], base)


def test_the_label_power_changes_classes_and_not_the_shares_within_them():
    plain = storage.load_model("fast")
    one, half = (
        replace(plain, decoding=replace(plain.decoding, label_power=power))
        .predict_texts([("The shop was shut.", "We went home.")], "Implicit")[0]
        .scores
        for power in (1.0, 0.5)
    )
    odds = [scores["Contingency"] / scores["Expansion"] for scores in (one, half)]
    shares = [scores["Expansion.Conjunction"] / scores["Expansion"] for scores in (one, half)]
    assert (odds[1], shares[1]) == pytest.approx((odds[0] ** 0.5, shares[0]), rel=1e-3)


@pytest.mark.parametrize(
    ("sense_weight", "sense"),
    [(0.0, "Expansion.Conjunction"), (1.0, "Contingency.Cause.Result")],
)
def test_a_close_call_goes_to_the_class_with_the_surer_sense(sense_weight, sense):
    shares = {
        "Contingency.Cause.Result": 0.45,
        "Expansion.Conjunction": 0.3,
        "Expansion.Equivalence": 0.25,
    }
    model = storage.load_model(invented.OLD_MODEL)
    head = Head(list(shares), np.zeros((len(model.theta.T), 3)), np.log(list(shares.values())))
    decoding = replace(
        model.decoding,
        senses=list(shares),
        label_weights={"Contingency": 1, "Expansion": 1},
        sense_weight=sense_weight,
    )
    model = replace(model, heads={"sense": head}, decoding=decoding)
    (prediction,) = model.predict_texts([("It rained.", "We left.")], "Implicit")
    assert (prediction.sense, prediction.sense_score) == (sense, shares[sense])


def test_calibration_uses_only_documents_that_the_encoder_never_saw():
    pairs = [Pair(f"doc{i // 2}", "a", "b", "Implicit") for i in range(200)]
    tuned_on = {pair.doc_id for pair in pairs if fold_of(pair.doc_id)}
    (fold,) = held_out_folds(pairs, tuned_on)
    assert fold.tolist() == [pair.doc_id not in tuned_on for pair in pairs]


def test_a_model_keeps_the_lexicon_that_it_was_trained_with(cli, converted, tmp_path):
    write(tmp_path / "mine.csv", "dropped,negative\nvase,neutral\n")
    assert (
        cli(
            "train",
            converted / "gdtb.jsonl",
            "--features",
            "paper",
            "--polarity-lexicon",
            "mine.csv",
            "-o",
            "model",
        ).status
        == 0
    )
    (tmp_path / "mine.csv").unlink()
    model = storage.load_model(tmp_path / "model")
    assert model.card["tables"]["polarity"].startswith("mine.csv")
    assert (model.encoder_files, "arg1.polarity=negative" in model.space.names) == ({}, True)
    assert with_model(tmp_path / "model")(TEXT)._.polarity_counts["neutral"] == 1


def test_pdtb2_senses_make_a_pdtb2_model(cli, tmp_path):
    assert (
        cli(
            "train",
            invented.write_pdtb2(tmp_path / "pdtb"),
            "--format",
            "pdtb2",
            "--labels",
            "11",
            "-o",
            "model",
        ).status
        == 0
    )
    (relation,) = with_model(tmp_path / "model")(
        "It was cheap. However, it broke."
    )._.discourse_relations
    assert (relation.kind, relation.sense) == ("Explicit", "Comparison.Contrast")


def test_too_little_data_is_refused():
    with pytest.raises(ImplicitError, match="at least 10 pairs"):
        fit([Pair("d", "A.", "B.", "Implicit", ("x",), split="train")] * 20, [], Settings())


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("weights.npz", lambda data: data[:-9], ["damaged", "weights.npz"]),
        ("features.json", None, ["damaged", "missing"]),
        ("model.json", lambda data: data[:50], ["damaged"]),
        ("model.json", None, ["no model.json"]),
        (
            "model.json",
            lambda data: json.dumps({**json.loads(data), "format_version": 99}).encode(),
            ["99", "Upgrade"],
        ),
    ],
)
def test_a_damaged_or_newer_model_gets_one_line(cli, tmp_path, name, change, words):
    path = shutil.copytree(invented.OLD_MODEL, tmp_path / "model") / name
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    assert cli("label", write(tmp_path / "a.txt", TEXT), "--model", "model").is_one_line_about(
        *words
    )


def test_accurate_without_its_extra_says_what_to_install(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert cli("label", write(tmp_path / "a.txt", TEXT), "--model", "accurate").is_one_line_about(
        "[accurate]"
    )
