"""`spacy-implicit build`: the steps of `project.yml` that remake the bundled data."""

import logging
from argparse import ArgumentTypeError
from pathlib import Path
from typing import Any

from ..errors import InputError, require
from . import options
from .learning import read_corpora
from .options import Args

logger = logging.getLogger(__name__)


def add_commands(commands: Any) -> None:
    summary = "Remake the bundled tables, tagger and encoders. These replace their own output."
    steps = commands.add_parser("build", help=summary, description=summary).add_subparsers(
        metavar="STEP", required=True
    )

    def step(run: Any, *paths: str) -> Any:
        parser = options.command(steps, run.__name__, run)
        for name in paths:
            parser.add_argument(f"--{name}", type=Path, required=True)
        return parser

    step(assets, "folder").add_argument("paths", metavar="PATH", nargs="+", type=Path)
    step(lexicons, "nltk-data", "output")
    step(treebank, "gum", "nltk-data", "output")
    step(syntax, "trained", "nltk-data", "gum", "output").add_argument(
        "--peer", help="a pipeline to score beside it"
    )

    parser = step(teacher, "output")
    options.add_corpora(parser)
    add = parser.add_argument
    add("--name", default="FacebookAI/roberta-base", help="a masked language model on Hugging Face")
    add("--layers", type=options.numbers, default=(8, 10), help="the layers to read at the gap")
    add("--tuned-blocks", type=options.positive, default=8)
    add("--epochs", type=options.positive, default=2)
    add("--seed", type=int, default=0)

    step(join, "output").add_argument("teachers", metavar="TEACHER", nargs="+", type=Path)

    parser = step(student, "teacher", "unlabelled", "cache", "output")
    options.add_corpora(parser)
    add = parser.add_argument
    add(
        "--name",
        default="sentence-transformers/all-MiniLM-L6-v2",
        help="a BERT of six or more blocks",
    )
    add("--pairs", type=options.positive, default=520_000, help="raw pairs to distil on")
    add("--epochs", type=_passes, default=0.9, help="passes at the pretrained model's width")
    add("--narrow-epochs", type=_passes, default=1.4, help="passes after pruning")
    add(
        "--widths",
        type=options.numbers,
        default=(512, 384),
        help="the feed-forward units to keep in each sentence block, and in each pair block",
    )
    add("--seed", type=int, default=0)


def _passes(text: str) -> float:
    if not 0 < (value := float(text)) <= 1000:
        raise ArgumentTypeError("give a number above 0, and at most 1000")
    return value


def assets(args: Args) -> None:
    """Fetch and verify the public data that is missing from a folder."""
    from ..training.assets import gather

    gather(args.paths, args.folder)


def lexicons(args: Args) -> None:
    """Compile the polarity and verb class tables."""
    from ..training.wordlists import write_tables

    write_tables(args.nltk_data, args.output)


def treebank(args: Args) -> None:
    """Write GUM's tags and sentences for spacy train."""
    from ..training.tagger import write_treebank

    write_treebank(args.gum, args.nltk_data, args.output)


def syntax(args: Args) -> None:
    """Add verb lemmas to a trained tagger, and score the bundled one on GUM's dev split."""
    from ..training.tagger import finish_pipeline, score_pipelines

    finish_pipeline(args.trained, args.nltk_data, args.output)
    print(score_pipelines(args.gum, args.peer or None))


def _check_encoder_build(output: Path, *teachers: Path) -> None:
    if (output / "model.json").exists() or output.resolve() in map(Path.resolve, teachers):
        raise InputError(f"{output} holds a model or a teacher in use. Choose another folder.")
    for module in ("torch", "transformers", "onnx"):
        require(module, "distil", "Training an encoder")


def teacher(args: Args) -> None:
    """Tune adapters on a pretrained encoder, for the accurate model or as a teacher."""
    _check_encoder_build(args.output)
    from ..distilling.teacher import Recipe, tune

    tune(
        read_corpora(args),
        Recipe(args.name, args.layers, args.tuned_blocks, epochs=args.epochs, seed=args.seed),
        args.output,
    )


def join(args: Args) -> None:
    """Join tuned encoders into one."""
    _check_encoder_build(args.output, *args.teachers)
    from ..distilling import joining

    joining.join(args.teachers, args.output)
    logger.info("Wrote %s.", args.output)


def student(args: Args) -> None:
    """Distil a teacher into a small ONNX encoder. Run it again to go on after a stop."""
    _check_encoder_build(args.output, args.teacher)
    from ..corpora.jsonl import read_pairs
    from ..distilling.build import Narrowing, build_student, prepare
    from ..distilling.distil import Course
    from ..distilling.student import Design

    narrowing = Narrowing(args.widths, args.narrow_epochs)
    gold, shards = prepare(
        read_corpora(args),
        read_pairs([args.unlabelled]),
        args.teacher,
        args.cache,
        args.pairs,
        args.seed,
    )
    build_student(
        gold,
        shards,
        args.teacher,
        Course(Design(args.name), args.epochs, seed=args.seed),
        args.cache,
        args.output,
        narrowing,
    )
    logger.info("Wrote %s.", args.output)
