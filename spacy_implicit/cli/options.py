"""Options that several commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

Args = argparse.Namespace
CORPUS_FORMATS = ("pdtb2", "pdtb2-csv", "pdtb3", "conll16", "disrpt", "gum", "discogem", "table")


def command(commands: Any, name: str, run: Callable[[Args], int | None]) -> argparse.ArgumentParser:
    """Add a command, described by its function's docstring."""
    parser: argparse.ArgumentParser = commands.add_parser(
        name, help=run.__doc__, description=run.__doc__
    )
    parser.set_defaults(run=run)
    return parser


def positive(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number of 1 or more, not {text!r}")
    return int(text)


def names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())


def numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, names(text)))


def optional_path(text: str) -> Path | None:
    """`project.yml` cannot leave an option out, so it passes an empty one."""
    return Path(text).expanduser() if text else None


def add_text_inputs(parser: argparse.ArgumentParser, nargs: str = "+") -> None:
    parser.add_argument(
        "inputs",
        metavar="INPUT",
        nargs=nargs,
        type=Path,
        help="files, folders, or - for standard input",
    )
    parser.add_argument("--text-col", metavar="NAME", help="the column with the text")
    parser.add_argument("--id-col", metavar="NAME", help="the column with each document's id")
    parser.add_argument(
        "--input-format",
        choices=["text", "docx", "csv", "tsv", "xlsx", "jsonl", "parquet", "spacy"],
        help="instead of going by the extension",
    )


def add_model(parser: argparse.ArgumentParser, default: str | None = "fast") -> None:
    parser.add_argument(
        "--model",
        metavar="NAME|DIR",
        default=default,
        help="fast (the default), accurate, or a trained folder",
    )


def add_pipeline(parser: argparse.ArgumentParser) -> None:
    add_model(parser, None)
    parser.add_argument(
        "--pipeline", metavar="NAME", help="a spaCy pipeline whose sentences and tags to use"
    )
    parser.add_argument(
        "--within-paragraphs", action="store_true", help="no pairs across paragraph breaks"
    )


def add_output(
    parser: argparse.ArgumentParser, what: str, required: bool = True, metavar: str = "FILE"
) -> None:
    parser.add_argument("--output", "-o", metavar=metavar, type=Path, required=required, help=what)
    parser.add_argument("--overwrite", action="store_true", help="replace existing output")


def add_corpora(parser: argparse.ArgumentParser, converted: bool = True) -> None:
    parser.add_argument(
        "corpora",
        metavar="INPUT",
        nargs="+",
        type=Path,
        help="converted corpora, or see --format" if converted else "a file or folder",
    )
    formats = ("converted", *CORPUS_FORMATS)
    parser.add_argument(
        "--format",
        choices=formats,
        required=not converted,
        default="converted" if converted else None,
    )
    parser.add_argument(
        "--raw", metavar="DIR", type=optional_path, help="the raw text of a pdtb3 corpus"
    )
    parser.add_argument(
        "--sections",
        metavar="NAME",
        help="the PDTB's split: lan2013 (the default), ji, lin, or kim0 to kim11",
    )
    parser.add_argument("--labels", choices=["4", "11", "14"], help="cut senses to this label set")
