"""A whole labelling run: check everything, stream the chunks, and say how it went."""

import hashlib
import logging
import os
import sqlite3
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from ..errors import InputError
from ..files import fingerprint
from . import docbin, outputs
from .chunks import Item, grouped, list_items
from .documents import Columns
from .labeller import PipelineOptions
from .results import Selection
from .sources import STDIN, Source, find_sources, read_documents
from .spool import Spool
from .work import Done, Job, Worker, run_here, run_in_pool, run_on_dask, worker_for

logger = logging.getLogger(__name__)

# Prose has about five bytes to a token.
_MAX_SPACY_INPUT_BYTES = 5 * docbin.MAX_TOKENS


@dataclass(frozen=True)
class Run:
    inputs: Sequence[Path]
    options: PipelineOptions
    columns: Columns
    selection: Selection
    input_format: str | None = None
    output: Path | None = None
    summary: Path | None = None
    errors: Path | None = None
    n_process: int = 1
    dask: str | None = None
    resume: bool = False
    overwrite: bool = False

    @property
    def targets(self) -> dict[str, Path]:
        errors = self.errors or (
            self.output and self.output.with_name(f"{self.output.name}.errors.jsonl")
        )
        paths = {"rows": self.output, "summary": self.summary, "errors": errors}
        return {name: path for name, path in paths.items() if path}


def label_files(run: Run) -> Counter[str]:
    """Returns how many `documents` there were, `failed`, were `foreign`; and how many `rows`."""
    sources = find_sources(run.inputs, run.columns, run.input_format, run.targets.values())
    job = _job(run, sources)
    _check_columns(sources, run.columns)
    worker = worker_for(job)
    with ExitStack() as stack:
        spool = None
        if run.targets:
            spool = Spool(
                run.targets, _identity(run, job, worker, sources), run.resume, run.overwrite
            )
            stack.enter_context(spool)
            if not run.output:  # such a run cannot be resumed
                stack.callback(spool.discard)
        counts = spool.counts if spool else Counter()
        if not spool or spool.state["stage"] == "labelling":
            counts = _label(run, job, worker, sources, spool)
        if spool:
            spool.publish(_converters(job, worker), optional="errors")
    return counts


def _check_columns(sources: Sequence[Source], columns: Columns) -> None:
    """A wrong column fails before any work: in a table that was named, or in all of a folder's."""
    tables = [source for source in sources if source.is_table and source.path.is_file()]
    for source in tables:
        if not source.in_folder:
            next(read_documents(source, columns), None)
    firsts = (next(read_documents(source, columns), None) for source in tables[:20])
    problems = [first and not first.where and first.problem for first in firsts]
    if columns != Columns() and problems and all(problems):
        raise InputError(str(problems[0]))


def _job(run: Run, sources: Sequence[Source]) -> Job:
    paths = [path.resolve() for path in run.targets.values()]
    if len(set(paths)) < len(paths) or any(
        not s.in_folder and s.path.resolve() in paths for s in sources
    ):
        raise InputError("The input, --output, --summary and --errors must all be different files.")
    if folder := next((path for path in paths if path.exists() and not path.is_file()), None):
        raise InputError(f"{folder} is not an ordinary file. Give a file name to write to.")
    for path in paths:
        if not os.access(next(up for up in path.parents if up.exists()), os.W_OK | os.X_OK) or any(
            up.is_file() for up in path.parents
        ):
            raise InputError(f"{path} cannot be written. Choose a folder that you can write to.")
    if run.resume and (
        not run.output
        or any(s.path == STDIN or (not s.in_folder and not s.path.is_file()) for s in sources)
    ):
        raise InputError(
            "--resume needs files as input, and --output. A stream cannot be read or written again."
        )
    if run.dask and run.n_process > 1:
        raise InputError(
            "--dask and --n-process do not go together. Start more Dask workers instead."
        )
    selection = run.selection
    format = (
        outputs.format_of(run.output, "--output")
        if run.output
        else "terminal"
        if sys.stdout.isatty()
        else "jsonl"
    )
    if format == "terminal" and not selection.fields:
        selection = replace(selection, fields=outputs.TERMINAL_FIELDS)
    if format == "spacy":
        if run.columns.pairs or selection != Selection():
            raise InputError(
                "A .spacy file holds whole Docs. For --pairs, filters or --fields, write "
                ".jsonl or .csv."
            )
        if (
            sum(s.path.stat().st_size for s in sources if s.format != "docx" and s.path.is_file())
            > _MAX_SPACY_INPUT_BYTES
        ):
            raise InputError(docbin.TOO_LARGE)
    return Job(
        run.options,
        run.columns,
        selection,
        format,
        outputs.format_of(run.summary, "--summary") if run.summary else None,
    )


def _identity(run: Run, job: Job, worker: Worker, sources: Sequence[Source]) -> dict[str, str]:
    digest = hashlib.sha256()
    for source in sources if run.output else ():
        digest.update(repr((source.name, source.format)).encode())
        try:
            if source.path.is_file():
                with source.path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        except OSError:
            digest.update(b"unreadable")
    settings = (
        job.columns,
        job.selection,
        job.options.within_paragraphs,
        [p.name for p in run.targets.values()],
    )
    return {
        "input": digest.hexdigest(),
        "model": worker.model_digest(),
        "choice of options": fingerprint(repr(settings)),
        "version of spacy-implicit": version("spacy-implicit"),
    }


def _label(
    run: Run, job: Job, worker: Worker, sources: Sequence[Source], spool: Spool | None
) -> Counter[str]:
    counts, done_chunks = (spool.counts, spool.state["chunks"]) if spool else (Counter(), 0)
    if spool and not any(spool.state["sizes"].values()):
        results = worker.results
        summary = outputs.header(job.summary_format or "", results.summary_fields)
        spool.add({"rows": outputs.header(job.format, results.fields), "summary": summary})
    if done_chunks:
        logger.info("Resuming after %s documents.", f"{counts['documents']:,}")
    heading = outputs.terminal_header(worker.results.fields) if job.format == "terminal" else b""
    chunks = islice(
        grouped(_noting_duplicates(list_items(sources, run.columns))), done_chunks, None
    )
    total = None if any(source.is_table for source in sources) else len(sources)
    # In a log file, the bar is a line a minute. It stays away from rows shown on the terminal.
    pace = 0.5 if sys.stderr.isatty() else 60
    tqdm.monitor_interval = 0  # no thread of its own, since the pool forks
    bar = tqdm(
        total=total,
        initial=counts["documents"],
        unit=" documents",
        delay=2 * pace,
        mininterval=pace,
        disable=bool(heading),
        leave=False,
    )
    held: list[str] = []  # problems are told once it is clear that they are not the whole story
    with bar, closing(_results(run, job, chunks)) as results_in_order:  # type: ignore[type-var]
        for done in results_in_order:
            if spool:
                spool.add(done.data, done.counts)
            if not run.output and done.data["rows"]:
                sys.stdout.buffer.write(heading + done.data["rows"])
                sys.stdout.buffer.flush()
                heading = b""
            counts += done.counts
            bar.update(done.counts["documents"])
            held = (
                [*held, *done.problems]
                if "errors" not in run.targets
                else (held or done.problems[:1])
            )
            while held and "errors" not in run.targets and counts["documents"] > 1:
                logger.error("%s", held.pop(0))
    if (
        counts["failed"] == counts["documents"] > 0
        and held
        and (counts["failed"] == 1 or not run.errors)
    ):
        if spool:
            spool.discard()
        more = f" All {counts['failed']:,} documents failed." if counts["failed"] > 1 else ""
        raise InputError(held[0] + more)
    if held:
        logger.warning("The first failure: %s", held[0])
    return counts


def _results(run: Run, job: Job, chunks: Iterable[list[Item]]) -> Iterator[Done]:
    if run.dask:
        return run_on_dask(job, chunks, run.dask)
    return run_in_pool(job, chunks, run.n_process) if run.n_process > 1 else run_here(job, chunks)


def _noting_duplicates(items: Iterable[Item]) -> Iterator[Item]:
    """Pass the items on, and report repeated ids.

    The ids are kept on disk, so memory stays flat.
    """
    repeats, examples = 0, list[str]()
    with closing(sqlite3.connect("")) as seen:
        seen.execute("CREATE TABLE ids (id TEXT PRIMARY KEY) WITHOUT ROWID")
        for item in items:
            try:
                new = seen.execute(
                    "INSERT OR IGNORE INTO ids VALUES (?)", [ascii(item.doc_id)]
                ).rowcount
            except sqlite3.OperationalError as error:
                raise OSError(
                    f"Cannot keep the list of ids in the temporary folder: {error}"
                ) from error
            if not new:
                repeats += 1
                examples += (
                    [item.doc_id] if len(examples) < 5 and item.doc_id not in examples else []
                )
            yield item
    if repeats:
        logger.warning(
            "Duplicate ids: %s, such as %s. Every document was kept.",
            f"{repeats:,}",
            ", ".join(map(repr, examples)),
        )


def _converters(job: Job, worker: Worker) -> dict[str, partial[None]]:
    results = worker.results
    wanted = {
        "rows": (job.format, results.fields),
        "summary": (job.summary_format, results.summary_fields),
    }
    return {
        name: partial(outputs.convert, format, fields=fields, senses=results.nodes)
        for name, (format, fields) in wanted.items()
        if format in ("parquet", "spacy")
    }
