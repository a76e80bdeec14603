"""Keeps an encoder's vectors on disk, so that a slow encoder reads each pair once."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..files import fingerprint
from ..learning.encoder import Encoder
from ..pipeline.model import Model


class CachedEncoder:
    def __init__(self, encoder: Encoder, files: Mapping[str, bytes], folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.encoder = encoder
        files = {name: data for name, data in files.items() if name != "readout.npz"}
        self.path = folder / f"{fingerprint(*(files[name] for name in sorted(files)))}.sqlite"

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        keys = [fingerprint(json.dumps(pair)) for pair in pairs]
        with closing(sqlite3.connect(self.path, timeout=60)) as db:
            db.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
            found = dict(
                row
                for key in keys
                for row in db.execute("SELECT * FROM vectors WHERE key = ?", [key])
            )
            missing = list(
                {
                    key: pair for key, pair in zip(keys, pairs, strict=True) if key not in found
                }.items()
            )
            for start in range(0, len(missing), 512):
                new_keys, new_pairs = zip(*missing[start : start + 512], strict=True)
                new = dict(
                    zip(new_keys, map(np.ndarray.tobytes, self.encoder(new_pairs)), strict=True)
                )
                with db:
                    db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", new.items())
                found |= new
        return (
            np.array([np.frombuffer(found[key], np.float32) for key in keys])
            if keys
            else self.encoder([])
        )


def use_cache(model: Model, folder: Path | None) -> None:
    if folder and model.encoder_files:
        model.encoder = CachedEncoder(model.encoder, model.encoder_files, folder)
