"""`project.yml` and spaCy's own tools, on invented data."""

import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import invented
import numpy as np
import pytest
import spacy

from spacy_implicit import ImplicitError
from spacy_implicit.learning.encoder import ENCODER_FILES, load_encoder
from spacy_implicit.pipeline.storage import load_model, read_files
from spacy_implicit.training import assets

ROOT = Path(__file__).parent.parent
CONFIG = ROOT / "spacy_implicit/configs/relations.cfg"
TEXT = "The baker dropped the lamp. It broke into many pieces."


def python(folder, *args, **options):
    done = subprocess.run(
        [sys.executable, *map(str, args)], cwd=folder, capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def project(tmp_path):
    """Runs a workflow in a copy of the project, whose path has a space in it."""
    folder = tmp_path / "a project"
    shutil.copytree(
        ROOT / "spacy_implicit",
        folder / "spacy_implicit",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    shutil.copy(ROOT / "project.yml", folder)

    def run(workflow, **overrides):
        python(
            folder,
            "-m",
            "spacy",
            "project",
            "run",
            workflow,
            ".",
            *(f"--vars.{k}={v}" for k, v in overrides.items()),
        )
        return folder

    return run


def test_all_ends_in_a_pipeline_that_installs(project, data, tmp_path):
    folder = project("all", data=shutil.copytree(data, tmp_path / "my data"))
    report = json.loads((folder / "metrics/test/report.json").read_text())
    assert report["corpora"]["gdtb"]["implicit"]["levels"]["1"]["accuracy"]["value"] > 90
    (package,) = (folder / "packages").glob("*/dist/*.tar.gz")
    python(
        tmp_path,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        "site",
        package,
    )
    shutil.rmtree(folder)
    code = (
        "import spacy; "
        f"print(spacy.load('en_implicit_relations')({TEXT!r})._.discourse_relations[0].sense)"
    )
    assert python(tmp_path / "site", "-c", code).strip() == "Contingency.Cause.Result"


def test_the_encoder_and_accurate_workflows(project, data, pretrained):
    models = dict.fromkeys(["teacher", "student", "large"], pretrained)
    settings = {"teacher_layers": "2,3", "large_layers": "3,4", "widths": "32,16", "pairs": 200}
    for workflow in ("encoder", "accurate"):
        folder = project(workflow, data=data, **models, **settings) / "training"
    sizes = [
        load_encoder(read_files(folder / name, ENCODER_FILES))([("It rained.", "We left.")]).shape
        for name in ("encoder", "accurate")
    ]
    assert sizes == [(1, np.load(folder / "encoder/readout.npz")["weight"].shape[1]), (1, 128)]
    (prediction,) = load_model(folder / "accurate").predict_texts([TEXT.split(". ")], "Implicit")
    assert prediction.sense == "Contingency.Cause.Result"


def test_the_paper_on_a_pdtb2_folder(project, data, tmp_path):
    folder = project(
        "paper", corpus=invented.write_pdtb2(tmp_path / "pdtb"), format="pdtb2", raw=data / "raw"
    )
    for name in ("paper-features", "paper-full"):
        results = json.loads((folder / "metrics" / name / "results.json").read_text())
        assert results["pairs"] == {"imp": 24, "dev": 12, "test": 12, "exp": 24, "raw": 120}
        assert len(results["level_1"]) == 9
        assert "Table 4" in (folder / "metrics" / name / "results.md").read_text()
        assert (folder / "metrics" / name / "dimension.png").exists()
    assert (
        results["level_1"]["ASO exp+raw"]["mean_f1"]["value"]
        > results["level_1"]["imp"]["always_yes_f1"]
        == 40
    )


def test_the_tables_and_tagger(project, data, tmp_path):
    folder = (
        project(
            "tables",
            data=data,
            nltk_data=invented.write_nltk_data(tmp_path / "nltk"),
            tables="out",
            tagger_steps=2,
        )
        / "out"
    )
    polarity, verbs = (
        (folder / "lexicons" / name).read_text().splitlines()[1:]
        for name in ("polarity.tsv", "verb_classes.tsv")
    )
    assert polarity == ["dreary\tnegative", "glum\tnegative", "odd\tneutral", "splendid\tpositive"]
    assert verbs == ["drop\t11.2 51.3.1", "slide\t11.2 51.3.1"]
    doc = spacy.load(folder / "syntax")("sang singing hoping hopping carries")
    assert [token.lemma_ for token in doc] == ["sing", "sing", "hope", "hop", "carry"]


def test_spacy_train_and_evaluate(cli, converted, tmp_path):
    corpus = converted / "gdtb.jsonl"
    assert (
        cli("convert", corpus, "--format", "converted", "--split", "dev", "-o", "dev.spacy").status
        == 0
    )
    paths = ["--paths.corpus", corpus, "--paths.train", "dev.spacy", "--paths.dev", "dev.spacy"]
    python(tmp_path, "-m", "spacy", "train", CONFIG, "--output", "out", *paths)
    python(
        tmp_path,
        "-m",
        "spacy",
        "evaluate",
        "out/model-last",
        "dev.spacy",
        "--output",
        "scores.json",
    )
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert (
        scores["relation_acc"]
        == scores["relation_macro_f"]
        == scores["relation_per_type"]["Temporal"]["f"]
        == 1
    )
    trained = spacy.load(tmp_path / "out/model-last").get_pipe("implicit_relation").relation_model
    assert trained.card["implicit_pairs"] == {"gdtb": 72}


def test_the_wheel_is_small_and_works_alone(tmp_path):
    python(ROOT, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 50_000_000
    with zipfile.ZipFile(wheel) as archive:
        assert (
            sum(item.file_size for item in archive.infolist() if "/data/syntax/" in item.filename)
            < 8_000_000
        )
        archive.extractall(tmp_path / "site")
    code = f"""if True:
        import socket, sys
        sys.modules["torch"] = socket.socket.connect = None
        import spacy
        nlp = spacy.blank("en")
        nlp.add_pipe("implicit_relation")
        print(len(nlp({TEXT!r})._.discourse_relations), sys.modules["spacy_implicit"].__file__)
    """
    found = python(tmp_path, "-c", code, env={**os.environ, "PYTHONPATH": str(tmp_path / "site")})
    assert found.startswith(f"1 {tmp_path / 'site'}")


def test_assets_are_verified_before_they_take_their_name(data, tmp_path, monkeypatch):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("state_union/a.txt", TEXT)
    roots = {assets.GUM: data / "gum", assets.DISCOGEM: data / "discogem"}

    def download(address):
        path = next(
            (
                root / address[len(name) + 1 :]
                for name, root in roots.items()
                if address.startswith(name)
            ),
            None,
        )
        return path.read_bytes() if path and path.exists() else archive.getvalue()

    monkeypatch.setattr(assets, "_download", download)
    digests = {
        "gum": ("gum", assets.gum_digest(data / "gum")),
        "discogem": ("discogem", assets.discogem_digest(data / "discogem")),
        "raw": ("corpora/state_union", f"md5:{hashlib.md5(archive.getvalue()).hexdigest()}"),
    }
    for name, (key, digest) in digests.items():
        with pytest.raises(ImplicitError, match="digest"):
            assets.gather([tmp_path / name], tmp_path)
        assert not (tmp_path / name).exists()
        monkeypatch.setitem(assets.DIGESTS, key, digest)
        assets.gather([tmp_path / name], tmp_path)
        assert any((tmp_path / name).iterdir())
    with pytest.raises(ImplicitError, match="does not exist"):
        assets.gather([tmp_path / "elsewhere/gum"], tmp_path)
