"""Labels chunks here, in a pool of processes, or on a Dask cluster. All run the same function."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from ..errors import ImplicitError, InputError, ModelError, require
from ..files import fingerprint
from ..pipeline import storage
from . import docbin, outputs
from .chunks import Cursor, Item, without_text
from .documents import Columns
from .labeller import Labelled, Labeller, PipelineOptions
from .results import Results, Selection


@dataclass(frozen=True)
class Job:
    """All that a worker needs to know."""

    options: PipelineOptions
    columns: Columns
    selection: Selection
    format: str
    summary_format: str | None = None
    model_digest: str | None = None


@dataclass
class Done:
    """A chunk's share of each output (`rows`, `summary`, `errors`), and its counts."""

    data: dict[str, bytes]
    counts: Counter[str]
    problems: list[str]


class Worker:
    def __init__(self, job: Job) -> None:
        self.job, self.labeller, self.cursor = job, Labeller(job.options), Cursor(job.columns)
        self.results = Results(job.selection, job.columns, self.labeller.component.labels)
        if job.model_digest and job.model_digest != self.model_digest():
            raise ModelError(
                "A worker has another model than this machine. Install the same one on all."
            )

    def model_digest(self) -> str:
        meta = self.labeller.nlp.meta
        return fingerprint(self.labeller.model.digest, meta["name"], meta["version"])

    def __call__(self, items: list[Item]) -> Done:
        job = self.job
        with self.labeller.forgetting():
            labelled = self.labeller.label([self.cursor.read(item) for item in items])
            rows = [row for result in labelled for row in self.results.rows(result)]
            data = {
                "rows": self._docs(labelled)
                if job.format == "spacy"
                else outputs.encode(job.format, rows)
            }
        if job.summary_format:
            data["summary"] = outputs.encode(
                job.summary_format, map(self.results.summary, labelled)
            )
        errors = [
            {"doc_id": r.document.doc_id, "reason": r.document.located(r.problem)}
            for r in labelled
            if r.problem
        ]
        data["errors"] = outputs.encode("jsonl", errors)
        counts = Counter(
            documents=len(labelled),
            failed=len(errors),
            rows=len(rows),
            foreign=sum("not English" in r.counts.get("skipped", ()) for r in labelled),
        )
        return Done(data, counts, [error["reason"] for error in errors])

    def _docs(self, labelled: list[Labelled]) -> bytes:
        for result in labelled:
            if result.doc is not None:
                result.doc.user_data.update(result.document.kept, doc_id=result.document.doc_id)
        return docbin.encode(result.doc for result in labelled if result.doc is not None)


# One for each process: the model is loaded once, and used by one thread at a time.
worker_for = lru_cache(maxsize=1)(Worker)
_lock = threading.Lock()


def _label(job: Job, items: list[Item]) -> Done:
    with _lock:
        return worker_for(job)(items)


def _in_order(
    submit: Callable[[list[Item]], Any], chunks: Iterable[list[Item]], ahead: Callable[[], int]
) -> Iterator[Done]:
    """Results in the chunks' order, with a bounded number under way."""
    waiting: deque[Any] = deque()
    for chunk in chunks:
        waiting.append(submit(chunk))
        while waiting and (len(waiting) >= ahead() or waiting[0].done()):
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def run_here(job: Job, chunks: Iterable[list[Item]]) -> Iterator[Done]:
    return (_label(job, chunk) for chunk in chunks)


def _serve_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def run_in_pool(job: Job, chunks: Iterable[list[Item]], processes: int) -> Iterator[Done]:
    # Forked workers start with the model already loaded, but cannot use a GPU that it is on.
    forks = (
        sys.platform == "linux"
        and "adapter.npz" not in worker_for(job).labeller.model.encoder_files
    )
    context = multiprocessing.get_context("fork" if forks else "spawn")
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(processes, context, _serve_parent)
    results = pool._result_queue._writer  # type: ignore[attr-defined]
    try:
        yield from _in_order(
            lambda chunk: pool.submit(_label, job, chunk), chunks, lambda: 16 * processes
        )
        pool.shutdown()
    except BrokenProcessPool as error:
        raise ImplicitError(
            "A worker process died, perhaps for lack of memory. Try a smaller --n-process."
        ) from error
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for process in set(multiprocessing.active_children()) - others:
            process.terminate()
        # A worker may have died half way through sending a result. The pool would wait for the
        # rest, and keep the program from ending, for as long as our end of that pipe is open.
        results.close()


def run_on_dask(job: Job, chunks: Iterable[list[Item]], address: str) -> Iterator[Done]:
    """The scheduler gives a lost worker's chunks to another."""
    distributed = require("distributed", "dask", "--dask")
    model, pipeline = (
        str(Path(name).resolve())
        if name and name not in storage.BUNDLED and Path(name).exists()
        else name
        for name in (job.options.model, job.options.pipeline)
    )
    options = replace(job.options, model=model, pipeline=pipeline)
    job = replace(job, options=options, model_digest=worker_for(job).model_digest())
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with 'dask scheduler'."
        ) from error

    def submit(chunk: list[Item]) -> Any:
        return client.submit(
            partial(_label, job, [without_text(item) for item in chunk]), pure=False
        )

    try:
        with client:
            yield from _in_order(submit, chunks, lambda: 8 * max(len(client.nthreads()), 2))
    except (distributed.KilledWorker, CancelledError, OSError) as error:
        raise ImplicitError(
            f"The Dask cluster failed ({type(error).__name__}: {error})."
        ) from error
