"""Joins tuned encoders into one, whose vector is theirs side by side.

Their mistakes differ, so together they are right more often than the best alone.
"""

import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..files import write_json
from ..learning.hub_encoder import parts_of
from .teacher import read_teacher


def join(teachers: Sequence[Path], folder: Path) -> None:
    """The readout is the mean of the teachers' logits."""
    parts, readouts, tuned_on = [], [], set()
    adapter: dict[str, Any] = {}
    for number, teacher in enumerate(teachers):
        files, readout = read_teacher(teacher)
        settings = json.loads(files["encoder.json"])
        parts += [
            {"name": p["name"], "layers": p["layers"], "prefix": f"{number}/{p['prefix']}"}
            for p in parts_of(settings)
        ]
        with np.load(io.BytesIO(files["adapter.npz"])) as arrays:
            adapter |= {f"{number}/{name}": array for name, array in arrays.items()}
        readouts.append(readout)
        tuned_on |= set(settings["tuned_on"])
    if len({tuple(readout["senses"]) for readout in readouts}) > 1:
        raise InputError("These encoders have different senses. Tune them on the same corpora.")
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / "adapter.npz", **adapter)
    np.savez(
        folder / "readout.npz",
        weight=np.hstack([readout["weight"] for readout in readouts]) / len(readouts),
        bias=np.mean([readout["bias"] for readout in readouts], axis=0),
        senses=readouts[0]["senses"],
    )
    write_json(
        folder / "encoder.json", {"type": "hub", "parts": parts, "tuned_on": sorted(tuned_on)}
    )
