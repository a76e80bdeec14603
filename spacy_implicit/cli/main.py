"""`spacy-implicit`. Errors that a user can act on are one line on standard error."""

import argparse
import io
import logging
import os
import sys
from collections import deque
from collections.abc import Callable, Sequence
from typing import NoReturn

from .. import __version__
from ..errors import ImplicitError
from ..terminal import printable
from . import building, labelling, learning

logger = logging.getLogger("spacy_implicit")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See '{self.prog} --help'.\n")


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return ("Error: " if record.levelno >= logging.ERROR else "") + printable(
            record.getMessage()
        )


def _without_repeats() -> Callable[[logging.LogRecord], bool]:
    """A table is opened once to check it and again to read it, but its notes are given once."""
    recent: deque[str] = deque(maxlen=100)

    def is_new(record: logging.LogRecord) -> bool:
        new = record.getMessage() not in recent
        recent.append(record.getMessage())
        return new

    return is_new


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="spacy-implicit", description="Tells how each sentence relates to the one before."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for module in (labelling, learning, building):
        module.add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine())
    handler.addFilter(_without_repeats())
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        status = args.run(args) or 0
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python flushes standard output on exit, and would complain of the pipe again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except ImplicitError as error:
        logger.error("%s", error)
        return 1
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        again = (
            ", with --resume" if getattr(args, "resume", None) is not None and args.output else ""
        )
        logger.error(
            "%s%s. Put that right and run the command again%s.",
            error.strerror or error,
            where,
            again,
        )
        return 1
    finally:
        logger.removeHandler(handler)
