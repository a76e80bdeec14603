"""A model as files: JSON, arrays and ONNX graphs. Loading one runs no code.

`model.json` lists the other files with their digests, so damage or a swapped encoder is caught.
"""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ..errors import ModelError
from ..files import DATA, fingerprint, replacing
from ..learning.encoder import ENCODER_FILES
from ..linguistics.features import FEATURE_VERSION
from ..linguistics.lexicons import PolarityLexicon
from .model import Decoding, Head, Model
from .rows import RowSpace

FORMAT_VERSION = 2
BUNDLED = ("fast", "accurate")
MANIFEST = "model.json"
_FILES = (MANIFEST, "weights.npz", "features.json", "polarity.tsv", *ENCODER_FILES)
_SPACE_ARRAYS = ("caps", "vector_mean", "vector_scale")


def model_folder(name: str | Path) -> Path:
    """The folder of a bundled model, or the folder named."""
    folder = DATA / str(name) if name in BUNDLED else Path(name).expanduser()
    if not folder.is_dir():
        raise ModelError(
            f"There is no model {str(name)!r}. Use 'fast', 'accurate' or a folder that "
            "'spacy-implicit train' wrote."
        )
    return folder


def read_files(folder: Path, names: tuple[str, ...] = _FILES) -> dict[str, bytes]:
    return {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name in _FILES:
        if name in files:
            with replacing(folder / name) as scratch:
                scratch.write_bytes(files[name])
        else:
            (folder / name).unlink(missing_ok=True)


def load_model(name: str | Path) -> Model:
    return from_files(read_files(model_folder(name)), str(name))


def to_files(model: Model) -> dict[str, bytes]:
    arrays = {"theta": model.theta, **{name: getattr(model.space, name) for name in _SPACE_ARRAYS}}
    for name, head in model.heads.items():
        arrays |= {f"{name}.weights": head.weights, f"{name}.bias": head.bias}
    buffer = io.BytesIO()
    np.savez_compressed(
        buffer, allow_pickle=False, **{k: v.astype(np.float32) for k, v in arrays.items()}
    )
    files = {
        "weights.npz": buffer.getvalue(),
        "features.json": json.dumps(
            {"names": model.space.names, "groups": model.space.groups}
        ).encode(),
        "polarity.tsv": model.polarity.to_text().encode(),
        **model.encoder_files,
    }
    manifest = {
        "format_version": FORMAT_VERSION,
        "feature_version": FEATURE_VERSION,
        "files": {name: fingerprint(data) for name, data in sorted(files.items())},
        "polarity_lexicon": model.polarity.name,
        "card": model.card,
        "heads": {name: head.labels for name, head in model.heads.items()},
        "decoding": asdict(model.decoding),
    }
    return {MANIFEST: (json.dumps(manifest, indent=1) + "\n").encode(), **files}


def from_files(files: Mapping[str, bytes], name: str) -> Model:
    if MANIFEST not in files:
        raise ModelError(
            f"{name} has no {MANIFEST}. Give a folder that 'spacy-implicit train' wrote."
        )
    try:
        return _parse(files, name)
    except ModelError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, zipfile.BadZipFile) as error:
        raise _damaged(
            name, f"{MANIFEST} cannot be read ({type(error).__name__}: {error})"
        ) from error


def _damaged(name: str, cause: str) -> ModelError:
    return ModelError(f"The model {name} is damaged: {cause}. Copy it afresh, or train it again.")


def _parse(files: Mapping[str, bytes], name: str) -> Model:
    manifest = json.loads(files[MANIFEST])
    for key, supported in (
        ("format_version", FORMAT_VERSION),
        ("feature_version", FEATURE_VERSION),
    ):
        if manifest[key] > supported:
            raise ModelError(
                f"The model {name} has {key} {manifest[key]}, but this release reads up to "
                f"{supported}. Upgrade spacy-implicit."
            )
    for file, digest in manifest["files"].items():
        if file not in files or fingerprint(files[file]) != digest:
            raise _damaged(
                name, f"{file} is {'not as it was saved' if file in files else 'missing'}"
            )
    with np.load(io.BytesIO(files["weights.npz"]), allow_pickle=False) as stored:
        arrays = {key: stored[key].astype(float) for key in stored}
    heads = {
        head: Head(labels, arrays[f"{head}.weights"], arrays[f"{head}.bias"])
        for head, labels in manifest["heads"].items()
    }
    decoding = Decoding(**manifest["decoding"])
    if any(len(h.labels) != len(h.bias) for h in heads.values()) or set(
        heads["sense"].labels
    ) - set(decoding.senses):
        raise _damaged(name, f"the labels in {MANIFEST} do not match its weights")
    return Model(
        RowSpace(
            **json.loads(files["features.json"]), **{key: arrays[key] for key in _SPACE_ARRAYS}
        ),
        heads,
        decoding,
        arrays["theta"],
        PolarityLexicon.from_text(files["polarity.tsv"].decode(), manifest["polarity_lexicon"]),
        {file: files[file] for file in ENCODER_FILES if file in manifest["files"]},
        manifest["card"],
        fingerprint(files[MANIFEST]),
    )
