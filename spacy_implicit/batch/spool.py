"""Keeps a run's output safe until it is whole, and lets a stopped run go on.

Rows are appended to files in `OUTPUT.partial/`. A checkpoint there records how many chunks are
done and how long each file then was, so whatever a crash left after that is cut off. The files
take their real names only at the end.
"""

import json
import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from ..errors import InputError
from ..files import replacing

FORMAT_VERSION = 1
CHECKPOINT_SECONDS = 1.0
# A run this long leaves a receipt, so that --resume can tell that it already finished.
RECEIPT_CHUNKS = 3


class Spool:
    """`targets` names each output's final path. `identity` is what must not change on resuming."""

    def __init__(
        self,
        targets: Mapping[str, Path],
        identity: Mapping[str, str],
        resume: bool,
        overwrite: bool,
    ) -> None:
        self.targets, self.resume, self.overwrite = dict(targets), resume, overwrite
        output = next(iter(targets.values()))
        self.folder = output.with_name(f"{output.name}.partial")
        self._checkpoint, self._receipt = (
            self.folder / "checkpoint.json",
            output.with_name(f".{output.name}.done"),
        )
        self.state: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "identity": dict(identity),
            "chunks": 0,
            "counts": {},
            "sizes": dict.fromkeys(targets, 0),
            "stage": "labelling",  # then "publishing", then "done"
        }
        self._stack, self._saved_at = ExitStack(), 0.0

    @property
    def counts(self) -> Counter[str]:
        return Counter(self.state["counts"])

    def __enter__(self) -> Self:
        earlier = self._earlier_run()
        if earlier:
            self.state = earlier
        if self.state["stage"] == "done":
            return self
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            self._stack.enter_context(FileLock(self.folder / "lock", timeout=2))
        except Timeout:
            raise InputError(
                f"Another run is writing {self.folder}. Wait for it, or stop it."
            ) from None
        self._files = {}
        for name, size in self.state["sizes"].items() if self.state["stage"] == "labelling" else ():
            file = self._files[name] = self._stack.enter_context(
                (self.folder / name).open("ab", buffering=0)
            )
            if file.tell() < size:
                self._stack.close()
                raise InputError(f"{self.folder} has lost data. Start again with --overwrite.")
            file.truncate(size)
        self._save()
        return self

    def _earlier_run(self) -> dict[str, Any] | None:
        existing = [path for path in self.targets.values() if path.exists()]
        record = (
            self._checkpoint if self._checkpoint.exists() else self._receipt if existing else None
        )
        if self.resume and record and record.exists():
            try:
                state = dict(json.loads(record.read_bytes()))
                changed = [
                    key
                    for key, value in self.state["identity"].items()
                    if state["identity"].get(key) != value
                ]
            except (ValueError, TypeError, KeyError) as error:
                raise InputError(
                    f"{record} is damaged. Start again with --overwrite in place of --resume."
                ) from error
            if changed:
                raise InputError(
                    f"Cannot resume: the {changed[0]} changed since the run began. Put that back, "
                    "or start again with --overwrite in place of --resume."
                )
            if state["stage"] != "done" or self._published() == state["published"]:
                return state
        if not self.overwrite and self._checkpoint.exists():
            raise InputError(
                f"{self.folder} holds an unfinished run. Add --resume to finish it, or --overwrite."
            )
        if not self.overwrite and existing:
            raise InputError(
                f"{existing[0]} already exists. Choose another name, or add --overwrite."
            )
        return None

    def _published(self) -> dict[str, int]:
        return {name: path.stat().st_size for name, path in self.targets.items() if path.exists()}

    def add(self, data: Mapping[str, bytes], counts: Counter[str] | None = None) -> None:
        """Append a chunk's output; or, without `counts`, the headers."""
        sizes = dict(self.state["sizes"])
        for name in self._files.keys() & data.keys():
            view = memoryview(data[name])
            while view:
                view = view[self._files[name].write(view) :]
            sizes[name] += len(data[name])
        chunks = self.state["chunks"] + (counts is not None)
        # One assignment, so that Ctrl-C cannot leave the state half changed.
        self.state = {
            **self.state,
            "sizes": sizes,
            "chunks": chunks,
            "counts": self.counts + (counts or Counter()),
        }
        if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
            self._save()

    def _save(self, path: Path | None = None) -> None:
        for file in self._files.values():
            os.fsync(file.fileno())
        with replacing(path or self._checkpoint) as scratch, scratch.open("w") as checkpoint:
            json.dump(self.state, checkpoint)
            checkpoint.flush()
            os.fsync(checkpoint.fileno())
        self._saved_at = time.monotonic()

    def publish(
        self, converters: Mapping[str, Callable[[Path, Path], None]], optional: str
    ) -> None:
        """Give the files their names. The `optional` one is made only if it has something in it."""
        if self.state["stage"] == "done":
            return
        self.state["stage"] = "publishing"
        self._save()
        for name in list(self._files):
            self._files.pop(name).close()
        # The main output comes last, so that its presence means that all is done.
        for name, target in reversed(self.targets.items()):
            spool = self.folder / name
            if not spool.exists():  # published before a crash
                continue
            if name == optional and not self.state["sizes"][name]:
                target.unlink(missing_ok=True)
            elif name in converters or spool.stat().st_dev != _device(target):
                with replacing(target) as scratch:
                    converters.get(name, shutil.copyfile)(spool, scratch)
            else:
                spool.replace(target)
        self.state |= {"stage": "done", "published": self._published()}
        self._receipt.unlink(missing_ok=True)
        if self.state["chunks"] >= RECEIPT_CHUNKS:
            self._save(self._receipt)
        self.discard()

    def discard(self) -> None:
        self._files = {}
        self._stack.close()
        for name in (self._checkpoint.name, "lock", *self.targets):
            (self.folder / name).unlink(missing_ok=True)
        for scratch in self.folder.glob(f".*.{self._checkpoint.name}"):
            scratch.unlink()
        with suppress(OSError):
            self.folder.rmdir()

    def __exit__(self, *_: object) -> None:
        if self.state["stage"] != "done" and self.folder.exists():
            if self.state["chunks"]:
                with suppress(OSError):  # on a full disk, the last checkpoint stands
                    self._save()
            else:
                self.discard()
        self._stack.close()


def _device(target: Path) -> int:
    target.parent.mkdir(parents=True, exist_ok=True)
    return target.parent.stat().st_dev
