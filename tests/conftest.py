import importlib.util
import json
import string
from dataclasses import dataclass

import invented
import pytest
import spacy
from hypothesis import settings

from spacy_implicit.batch.work import worker_for
from spacy_implicit.cli.main import main

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def nlp():
    pipeline = spacy.blank("en")
    pipeline.add_pipe("implicit_relation")
    return pipeline


@pytest.fixture(scope="session")
def parsing_nlp():
    if not importlib.util.find_spec("en_core_web_sm"):
        pytest.skip("en_core_web_sm is not installed")
    pipeline = spacy.load("en_core_web_sm")
    pipeline.add_pipe("implicit_relation")
    return pipeline


@pytest.fixture(params=["nlp", "parsing_nlp"])
def any_nlp(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    return invented.write_data(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def converted(data, tmp_path_factory):
    """A folder with the invented GUM as gdtb.jsonl and texts.jsonl, and synthetic.jsonl."""
    folder = tmp_path_factory.mktemp("converted")
    corpus, texts, synthetic = (
        str(folder / f"{name}.jsonl") for name in ("gdtb", "texts", "synthetic")
    )
    assert (
        main(["convert", str(data / "gum"), "--format", "gum", "-o", corpus, "--texts", texts]) == 0
    )
    assert main(["mine", str(data / "raw"), "--corpus", corpus, "-o", synthetic]) == 0
    return folder


@pytest.fixture(scope="session")
def pretrained(tmp_path_factory):
    """A folder with a tiny BERT of random weights."""
    torch, transformers, _ = map(pytest.importorskip, ("torch", "transformers", "onnx"))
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


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    def is_one_line_about(self, *words):
        lines = self.err.splitlines()
        return self.status != 0 and len(lines) == 1 and all(word in lines[0] for word in words)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*args):
        capsys.readouterr()
        worker_for.cache_clear()
        try:
            status = main(list(map(str, args)))
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return run
