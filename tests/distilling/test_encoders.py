"""The encoder workflow, on tiny models with random weights."""

import json
import logging
import string

import numpy as np
import pytest
import spacy

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytest.importorskip("onnx")

from spacy_implicit.corpora.jsonl import read_pairs  # noqa: E402
from spacy_implicit.distilling import build, distil, lessons  # noqa: E402
from spacy_implicit.distilling.student import Design  # noqa: E402
from spacy_implicit.distilling.teacher import Recipe, tune  # noqa: E402
from spacy_implicit.learning.encoder import ENCODER_FILES, load_encoder  # noqa: E402
from spacy_implicit.learning.hub_encoder import HubEncoder  # noqa: E402
from spacy_implicit.pipeline.storage import read_files  # noqa: E402

PAIRS = [
    ("It rained.", "We left."),
    ("We left.", "The inn was full of people."),
    ("No.", "Go [MASK]."),
]


@pytest.fixture(scope="module")
def pretrained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pretrained")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase, *".,[]"]
    pieces += [f"##{letter}" for letter in string.ascii_lowercase]
    transformers.BertTokenizer(vocab={piece: i for i, piece in enumerate(pieces)}).save_pretrained(
        folder
    )
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 6,
        "num_attention_heads": 2,
    }
    config = transformers.BertConfig(vocab_size=len(pieces), initializer_range=0.15, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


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
    tuned = load_encoder(read_files(teacher, ENCODER_FILES))
    assert np.abs(tuned(PAIRS) - HubEncoder(pretrained, (2, 3))(PAIRS)).max() > 0.05
    np.testing.assert_allclose(tuned(PAIRS)[:1], tuned(PAIRS[:1]), atol=1e-4)
    assert tuned.tokenize(*PAIRS[2])[0].count(tuned.tokenizer.mask_token_id) == 1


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
    whole = distil.Distillation(course, gold, senses, shards, tmp_path / "whole")
    whole.run()
    stopped = distil.Distillation(course, gold, senses, shards, tmp_path)
    batches = stopped._batches
    stopped._batches = lambda visit, visits: batches(visit, visits) if visit == 0 else 1 / 0
    with pytest.raises(ZeroDivisionError):
        stopped.run()
    caplog.clear()
    with caplog.at_level(logging.INFO, "spacy_implicit"):
        build.build_student(gold, shards, teacher, course, tmp_path, tmp_path / "encoder")
    assert caplog.messages[0].startswith("shard 2 of")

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
