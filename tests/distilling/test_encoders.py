"""The encoder workflow, on tiny models with random weights."""

import io
import json
import logging

import numpy as np
import pytest
import spacy

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")
pytest.importorskip("onnx")

from spacy_implicit.corpora.jsonl import read_pairs  # noqa: E402
from spacy_implicit.distilling import build, distil, lessons  # noqa: E402
from spacy_implicit.distilling.pruning import fewer_inputs  # noqa: E402
from spacy_implicit.distilling.student import Design  # noqa: E402
from spacy_implicit.distilling.teacher import Recipe, read_teacher, tune  # noqa: E402
from spacy_implicit.learning.encoder import ENCODER_FILES, load_encoder  # noqa: E402
from spacy_implicit.learning.hub_encoder import HubEncoder  # noqa: E402
from spacy_implicit.pipeline.storage import read_files  # noqa: E402

PAIRS = [
    ("It rained.", "We left."),
    ("We left.", "The inn was full of people."),
    ("No.", "Go [MASK]."),
]


@pytest.fixture(scope="module")
def teacher(pretrained, converted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher")
    tune(
        list(read_pairs([converted / "gdtb.jsonl"])),
        Recipe(pretrained, (2, 3), 2, learn_rate=0.02),
        folder,
    )
    return folder


def test_the_adapter_changes_the_vectors_and_batches_do_not(pretrained, teacher):
    (tuned,) = load_encoder(read_files(teacher, ENCODER_FILES)).parts
    assert np.abs(tuned(PAIRS) - HubEncoder(pretrained, (2, 3))(PAIRS)).max() > 0.05
    np.testing.assert_allclose(tuned(PAIRS)[:1], tuned(PAIRS[:1]), atol=1e-4)
    assert tuned.tokenize(*PAIRS[2])[0].count(tuned.tokenizer.mask_token_id) == 1


def test_joined_encoders_keep_their_own_adapters_and_average_their_logits(
    cli, pretrained, teacher, converted, tmp_path
):
    pairs = list(read_pairs([converted / "gdtb.jsonl"]))
    tune(pairs, Recipe(pretrained, (3,), 2, epochs=1, learn_rate=0.02, seed=1), tmp_path / "other")
    assert cli("build", "join", teacher, "other", "--output", "joined").status == 0
    vectors, logits = [], []
    for folder in (teacher, tmp_path / "other", tmp_path / "joined"):
        files, readout = read_teacher(folder)
        vectors.append(load_encoder(files)(PAIRS))
        logits.append(vectors[-1] @ readout["weight"].T + readout["bias"])
    np.testing.assert_array_equal(vectors[2], np.hstack(vectors[:2]))
    np.testing.assert_allclose(logits[2], (logits[0] + logits[1]) / 2, atol=1e-3)

    (lesson,) = lessons.teach(tmp_path / "joined", pairs[:5], [], tmp_path / "cache")
    assert lessons.read_lessons(lesson).logits.shape == (5, logits[2].shape[1])
    assert "not a teacher" in cli("build", "join", teacher, "nowhere", "--output", "x").err
    assert cli("build", "join", teacher, "other", "--output", "other").is_one_line_about("another")
    (tmp_path / "other/adapter.npz").write_bytes(b"")
    assert cli("build", "join", teacher, "other", "--output", "x").is_one_line_about("damaged")


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_hub_encoder_opens_with_its_adapter(pretrained, version):
    """These are the released layouts. Add to them; never change them."""
    part, prefix = {"name": pretrained, "layers": [2]}, "0/" * (version - 1)
    settings = {"type": "hub", **(part if version == 1 else {"parts": [{**part, "prefix": "0/"}]})}
    layer, adapter = "encoder.layer.1.output.dense", io.BytesIO()
    arrays = {f"{layer}.up": np.eye(32, 1), f"{layer}.down": np.ones((1, 64))}
    np.savez(adapter, **{prefix + name: array for name, array in arrays.items()})
    files = {"encoder.json": json.dumps(settings).encode(), "adapter.npz": adapter.getvalue()}
    vectors = load_encoder(files)(PAIRS)
    np.testing.assert_array_equal(vectors, HubEncoder(pretrained, [2], arrays)(PAIRS))
    assert np.abs(vectors - HubEncoder(pretrained, [2])(PAIRS)).max() > 0.05


def test_pruning_drops_the_inputs_that_others_make_up_for():
    torch.manual_seed(0)
    inputs, weight = torch.randn(500, 3), torch.randn(4, 5)
    # A copy of the first input, and one that never fires.
    inputs = torch.cat([inputs, 2 * inputs[:, :1], torch.zeros(500, 1)], dim=1)
    kept, fewer = fewer_inputs(weight, inputs.T @ inputs, 3)
    assert kept.tolist() in ([True, True, True, False, False], [False, True, True, True, False])
    np.testing.assert_allclose(inputs[:, kept] @ fewer.T, inputs @ weight.T, atol=0.05)


def test_a_hub_encoder_goes_through_the_same_training_and_component(
    cli, teacher, converted, tmp_path
):
    assert (
        cli(
            "train",
            converted / "gdtb.jsonl",
            "--encoder",
            teacher,
            "--cache",
            "vectors",
            "-o",
            "model",
        ).status
        == 0
    )
    nlp = spacy.blank("en")
    nlp.add_pipe("implicit_relation", config={"model": str(tmp_path / "model")})
    (relation,) = nlp(
        "The baker dropped the lamp. It broke into many pieces."
    )._.discourse_relations
    assert relation.sense == "Contingency.Cause.Result"


def test_an_encoder_that_cannot_be_fetched_says_what_to_do(tmp_path):
    with pytest.raises(ValueError, match="Connect once"):
        HubEncoder(str(tmp_path), [1])


def test_distillation_resumes_and_exports_what_it_trained(
    pretrained, teacher, converted, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(lessons, "SHARD_RUNS", 12)
    corpus, raw = (
        list(read_pairs([converted / name])) for name in ("gdtb.jsonl", "synthetic.jsonl")
    )
    gold, shards = build.prepare(corpus, raw, teacher, tmp_path, 400, 0)
    monkeypatch.setattr(lessons, "_label", None)
    assert build.prepare(corpus, raw, teacher, tmp_path, 400, 0) == (gold, shards)

    course = distil.Course(Design(pretrained), epochs=1, batch_pairs=32)
    senses = np.load(teacher / "readout.npz")["senses"].tolist()
    narrowing = build.Narrowing((32, 16), epochs=0.5)
    whole = build.train_student(gold, shards, senses, course, narrowing, tmp_path / "whole")
    blocks = [*whole.student.sentence, *whole.student.pair, *whole.student.gap]
    assert [block.widen.out_features for block in blocks] == [32, 32, 32, 32, 16, 64]
    stopped = distil.Distillation(course, gold, senses, shards, tmp_path)
    batches = stopped._batches
    stopped._batches = lambda visit, visits: batches(visit, visits) if visit == 0 else 1 / 0
    with pytest.raises(ZeroDivisionError):
        stopped.run()
    caplog.clear()
    with caplog.at_level(logging.INFO, "spacy_implicit"):
        build.build_student(
            gold, shards, teacher, course, tmp_path, tmp_path / "encoder", narrowing
        )
    assert caplog.messages[0].startswith("shard 2 of")
    caplog.clear()
    with caplog.at_level(logging.INFO, "spacy_implicit"):
        build.train_student(gold, shards, senses, course, narrowing, tmp_path)
    assert caplog.messages == []  # both rounds came from their checkpoints

    texts = lessons.read_lessons(shards[0]).texts[:40]
    exported = load_encoder(read_files(tmp_path / "encoder", ENCODER_FILES))(texts)
    trained = whole.student(whole.wordpieces(texts))[0].detach().numpy()
    assert (
        np.median([np.corrcoef(a, b)[0, 1] for a, b in zip(exported.T, trained.T, strict=True)])
        > 0.98
    )
    assert set(json.loads((tmp_path / "encoder/encoder.json").read_text())["tuned_on"]) == {
        pair.doc_id for pair in gold
    }
