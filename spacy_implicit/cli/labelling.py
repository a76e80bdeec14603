"""The commands that apply a model to text: `label`, `render` and `explain`."""

import json
import logging
import sys
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import check_new, write_text
from ..senses import KINDS
from . import options
from .options import Args

logger = logging.getLogger(__name__)

SOME_FAILED = 3


def add_commands(commands: Any) -> None:
    parser = options.command(commands, "label", label)
    options.add_text_inputs(parser, "*")
    options.add_output(
        parser, ".jsonl, .csv, .tsv, .parquet or .spacy; else standard output", required=False
    )
    options.add_pipeline(parser)
    add = parser.add_argument
    add("--summary", metavar="FILE", type=Path, help="also write one row for each document")
    add(
        "--errors",
        metavar="FILE",
        type=Path,
        help="where bad documents are listed (OUTPUT.errors.jsonl)",
    )
    add("--pairs", action="store_true", help="each row has arg1 and arg2")
    add("--keep", metavar="NAME", action="append", default=[], help="carry this column through")
    add(
        "--kind",
        action="extend",
        type=options.names,
        default=[],
        help=f"only these: {', '.join(KINDS)}",
    )
    add(
        "--sense",
        metavar="PREFIX",
        action="extend",
        type=options.names,
        default=[],
        help="only senses such as Contingency.Cause",
    )
    add(
        "--min-score",
        metavar="P",
        type=float,
        default=0.0,
        help="only where sense_score is at least P",
    )
    add(
        "--fields",
        metavar="A,B",
        type=options.names,
        default=(),
        help="only these; also cause, effect and scores.SENSE",
    )
    add("--n-process", metavar="N", type=options.positive, default=1, help="cores to use")
    add("--threads", metavar="N", type=options.positive, help="encoder threads in each process")
    add("--dask", metavar="ADDRESS", help="run on this dask.distributed cluster")
    add("--resume", action="store_true", help="finish a run that was stopped")

    parser = options.command(commands, "render", render)
    options.add_text_inputs(parser)
    options.add_output(parser, "the page to write", metavar="FILE.html")
    options.add_pipeline(parser)

    parser = options.command(commands, "explain", explain)
    parser.add_argument("arg1", metavar="ARG1", help="the first sentence")
    parser.add_argument("arg2", metavar="ARG2", help="the second sentence")
    options.add_model(parser)
    parser.add_argument(
        "--kind",
        choices=KINDS,
        type=lambda k: {n.lower(): n for n in KINDS}.get(k.lower(), k),
        help="take the kind as given",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def label(args: Args) -> int:
    """Label each pair of adjacent sentences in texts, tables or folders of them."""
    from ..batch.documents import Columns
    from ..batch.labeller import PipelineOptions
    from ..batch.results import Selection
    from ..batch.run import Run, label_files

    if not args.inputs and sys.stdin.isatty():
        raise InputError("There is nothing to label. Name a file or folder, or pipe text in.")
    threads = args.threads or (1 if args.n_process > 1 or args.dask else None)
    run = Run(
        args.inputs or [Path("-")],
        PipelineOptions(args.pipeline, args.model, args.within_paragraphs, threads),
        Columns(args.text_col, args.id_col, tuple(args.keep), args.pairs),
        Selection(tuple(args.kind), tuple(args.sense), args.min_score, args.fields),
        *(args.input_format, args.output, args.summary, args.errors),
        *(args.n_process, args.dask, args.resume, args.overwrite),
    )
    counts = label_files(run)
    message = (
        f"Wrote {_count(counts['rows'], 'relation')} from "
        f"{_count(counts['documents'] - counts['failed'], 'document')}."
    )
    if counts["foreign"]:
        message += f" Skipped {counts['foreign']:,} as not English."
    if counts["failed"]:
        message += (
            f" {_count(counts['failed'], 'document')} failed: see "
            f"{run.targets.get('errors', 'above')}."
        )
    logger.info("%s", message)
    return SOME_FAILED if counts["failed"] else 0


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def render(args: Args) -> int:
    """Write one HTML page that shows the relations in the text."""
    from ..batch.documents import Columns
    from ..batch.labeller import Labeller, PipelineOptions
    from ..batch.sources import find_sources, read_documents
    from ..reports.page import check_size, render_page

    check_new(args.output, args.overwrite, args.inputs)
    if args.output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--output {args.output} is for a web page. End the name in .html.")
    columns, documents, size = Columns(args.text_col, args.id_col), [], 0
    for source in find_sources(args.inputs, columns, args.input_format):
        for document in read_documents(source, columns):
            documents.append(document)
            size += document.size
            check_size(size)
    labeller = Labeller(PipelineOptions(args.pipeline, args.model, args.within_paragraphs))
    results = labeller.label(documents)
    problems = [result.document.located(result.problem) for result in results if result.problem]
    for problem in problems:
        logger.error("%s", problem)
    shown = [(result.document.doc_id, result.doc) for result in results if result.doc is not None]
    if problems and not shown:
        return 1
    write_text(args.output, render_page(shown, labeller.component.extension))
    logger.info(
        "Wrote %s: %s, and %s failed.",
        args.output,
        _count(len(shown), "document"),
        len(problems) or "none",
    )
    return SOME_FAILED if problems else 0


def explain(args: Args) -> None:
    """Show why a pair of sentences gets its sense."""
    from ..reports.explanation import explain_pair

    explanation = explain_pair(args.arg1, args.arg2, args.model, args.kind)
    print(json.dumps(explanation.to_dict()) if args.json else str(explanation).rstrip())
