"""The commands for annotated corpora: `convert`, `mine`, `train`, `evaluate` and `experiment`."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from ..errors import CorpusError, InputError
from ..files import check_new, write_json, write_jsonl, write_text
from ..records import Pair
from . import options
from .options import Args

logger = logging.getLogger(__name__)


def add_commands(commands: Any) -> None:
    parser = options.command(commands, "convert", convert)
    options.add_corpora(parser, converted=False)
    options.add_output(parser, ".jsonl; or .spacy, for spacy evaluate")
    parser.add_argument("--split", choices=["train", "dev", "test"], help="write only this split")
    parser.add_argument(
        "--texts", metavar="FILE", type=Path, help="also write a gum corpus's documents"
    )

    parser = options.command(commands, "mine", mine)
    options.add_text_inputs(parser, "*")
    options.add_output(parser, "the synthetic pairs, as .jsonl")
    add = parser.add_argument
    add(
        "--corpus",
        metavar="FILE",
        type=Path,
        action="append",
        required=True,
        help="converted explicit relations, to count senses in and to strip",
    )
    add(
        "--unmarked",
        action="store_true",
        help="also write the other adjacent pairs, for distillation",
    )
    add("--no-clauses", action="store_true", help="only connectives between sentences")
    add(
        "--check",
        metavar="FILE",
        type=Path,
        help="the corpus's documents, to measure precision on its dev split",
    )

    parser = options.command(commands, "train", train)
    options.add_corpora(parser)
    options.add_output(parser, "the model folder", metavar="DIR")
    add = parser.add_argument
    add(
        "--auxiliary",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="synthetic pairs from mine",
    )
    add("--base", metavar="NAME|DIR", default="fast", help="the model to start from (fast)")
    add(
        "--encoder",
        metavar="NAME|DIR",
        help="start from this encoder alone, and learn the rest afresh",
    )
    add("--features", choices=["full", "encoder", "words", "paper"], default="full")
    add("--polarity-lexicon", metavar="FILE", help="an MPQA file or word list")
    add("--balance", type=float, help="how far rare classes win close calls, from 0 to 1 (0.3)")
    add("--sense-weight", type=float, help="how far a likely level-2 sense helps its class (0)")
    add("--sharing", metavar="P", type=float, help="from 0 (no ASO) to 1 (the paper's objective)")
    add("--alpha", type=float, help="the penalty; else chosen on held-out documents")
    add(
        "--max-auxiliary",
        metavar="N",
        type=options.positive,
        help="synthetic pairs to sample (20,000)",
    )
    add("--cache", metavar="DIR", type=Path, help="keep the encoder's vectors here")
    add("--seed", type=int, default=0)

    parser = options.command(commands, "evaluate", evaluate)
    options.add_corpora(parser)
    options.add_model(parser)
    options.add_output(
        parser, "a folder for the report and its pictures", required=False, metavar="DIR"
    )
    add = parser.add_argument
    add(
        "--split",
        choices=["train", "dev", "test", "all"],
        help="test if there is one, else dev, else all",
    )
    add(
        "--texts",
        metavar="FILE",
        type=Path,
        help="the corpus's documents, to score running text too",
    )
    add(
        "--export",
        metavar="FILE",
        type=Path,
        help="with --format conll16 or disrpt: predictions for the official scorer",
    )
    add("--cache", metavar="DIR", type=Path, help="keep the encoder's vectors here")

    parser = options.command(commands, "experiment", experiment)
    options.add_corpora(parser)
    options.add_output(parser, "a folder for the tables and plots", metavar="DIR")
    add = parser.add_argument
    add("--auxiliary", metavar="FILE", type=Path, required=True, help="synthetic pairs from mine")
    add("--features", choices=["paper", "words", "full"], default="paper")
    add("--polarity-lexicon", metavar="FILE", help="the paper used MPQA's")
    add(
        "--max-raw",
        metavar="N",
        type=options.positive,
        default=26_412,
        help="raw pairs to sample (as in the paper)",
    )
    add("--seed", type=int, default=0)


def read_corpora(args: Args) -> list[Pair]:
    """The corpora named, with splits and the chosen label set. Says what was dropped, and why."""
    from ..corpora.readers import read_corpus
    from ..corpora.selection import with_label_set
    from ..corpora.splits import assign_splits

    dropped: Counter[str] = Counter()
    pairs = [
        pair for path in args.corpora for pair in read_corpus(path, args.format, dropped, args.raw)
    ]
    if any(pair.split is None and pair.section is None for pair in pairs):
        logger.info(
            "The corpus has no split, so a tenth of its documents are dev and a tenth test."
        )
    pairs = with_label_set(assign_splits(pairs, args.sections or None), args.labels, dropped)
    if dropped or args.format != "converted":
        logger.info(
            "Read %s relations and dropped %s rows.", f"{len(pairs):,}", f"{dropped.total():,}"
        )
    for reason, count in dropped.most_common():
        logger.info("Dropped %s: %s.", f"{count:,}", reason)
    return pairs


def convert(args: Args) -> None:
    """Convert an annotated corpus to one JSON line for each relation."""
    from ..corpora import gum
    from ..corpora.jsonl import write_pairs
    from ..corpora.selection import implicit_pairs, one_per_gap
    from ..pipeline.gold_docs import write_gold_docs

    if args.texts and args.format != "gum":
        raise InputError(
            "--texts needs --format gum, the one format here that has natural documents."
        )
    if args.output.suffix.lower() not in (".jsonl", ".spacy"):
        raise InputError(
            f"--output {args.output}: cannot tell the format. End the name in .jsonl or .spacy."
        )
    for path in filter(None, [args.output, args.texts]):
        check_new(path, args.overwrite, args.corpora)
    pairs = [pair for pair in read_corpora(args) if args.split in (None, pair.split)]
    if args.output.suffix.lower() == ".spacy":
        others = [pair for pair in one_per_gap(pairs) if pair.kind != "Implicit"]
        count = write_gold_docs(args.output, implicit_pairs(pairs) + others)
    else:
        count = write_pairs(args.output, pairs)
    if args.texts:
        documents = (item for root in args.corpora for item in gum.read_documents(root))
        write_jsonl(
            args.texts,
            ({"id": name, "split": split, "text": d.text} for name, split, d in documents),
        )
    logger.info("Wrote %s relations to %s.", f"{count:,}", args.output)


def _documents(paths: list[Path], args: Args | None = None) -> Iterator[tuple[str, str, str]]:
    """The id, file name (for tables) and text of each readable document."""
    from ..batch.documents import Columns
    from ..batch.sources import find_sources, read_documents

    columns = Columns(args.text_col, args.id_col) if args else Columns()
    for source in find_sources(paths, columns, args.input_format if args else None):
        for document in read_documents(source, columns):
            if document.problem and source.alone and not source.is_table:
                raise InputError(document.located(document.problem))
            if document.problem:
                logger.warning("Passed over %s", document.located(document.problem))
            else:
                yield (
                    document.doc_id,
                    source.name.partition(".")[0] if source.is_table else "",
                    document.text,
                )


def mine(args: Args) -> None:
    """Make synthetic implicit relations by taking connectives out of a corpus and of raw text."""
    from ..corpora.jsonl import read_pairs, write_pairs
    from ..corpora.splits import assign_splits
    from ..linguistics.cleaning import clean
    from ..linguistics.connective_senses import count_senses, with_priors
    from ..training import mining

    check_new(args.output, args.overwrite, [*args.inputs, *args.corpus])
    gold = assign_splits(read_pairs(args.corpus))
    training = [pair for pair in gold if pair.split == "train"]
    reserved = {pair.doc_id for pair in gold if pair.split != "train"}
    # Raw text may quote a held-out document, or be that document under another name.
    quoted = {
        clean(text)
        for pair in gold
        if pair.split != "train"
        for text in pair.texts
        if text.count(" ") >= 7
    }
    counted = count_senses(training)
    counts, tally = with_priors(counted), Counter[str]()

    def raw() -> Iterator[Pair]:
        for doc_id, genre, text in _documents(args.inputs, args):
            if doc_id not in reserved:
                found = mining.from_text(
                    doc_id, text, counts, not args.no_clauses, args.unmarked, quoted
                )
                yield from (replace(pair, genre=genre or None) for pair in found)

    def tallied(pair: Pair) -> Pair:
        tally[str(pair.corpus) if pair.senses else "unmarked"] += 1
        return pair

    write_pairs(args.output, map(tallied, chain(mining.from_annotated(training, counted), raw())))
    logger.info(
        "Wrote %s.", ", ".join(f"{n:,} {name} pairs" for name, n in tally.items()) or "no pairs"
    )
    if args.check:
        dev = {pair.doc_id for pair in gold if pair.split == "dev"}
        mined = [
            p
            for name, _, text in _documents([args.check])
            if name in dev
            for p in mining.from_text(name, text, counts)
        ]
        for name, adjacent in (("sentences", True), ("clauses", False)):
            found = mining.measure_precision(
                (pair for pair in mined if pair.adjacent == adjacent), gold
            )
            logger.info("Between %s, on dev: %s", name, found)


def train(args: Args) -> None:
    """Train a model on a corpus's train split, and write its folder and card."""
    from ..corpora.jsonl import read_pairs
    from ..pipeline import storage
    from ..reports.evaluation import evaluate as score
    from ..reports.evaluation_text import card_text, headline
    from ..training.fit import Settings, fit
    from ..training.vectors import use_cache

    if args.output.is_file() or (
        any(args.output.glob("*"))
        and not storage.read_files(args.output, (storage.MANIFEST, "encoder.json"))
    ):
        raise InputError(
            f"{args.output} holds something other than a model. Choose a new or empty folder."
        )
    if any(args.output.glob("*")):
        check_new(args.output, args.overwrite)
    names = (
        "features",
        "base",
        "encoder",
        "polarity_lexicon",
        "sharing",
        "alpha",
        "balance",
        "sense_weight",
        "max_auxiliary",
        "seed",
    )
    settings = Settings(
        **{name: value for name in names if (value := getattr(args, name)) not in (None, "")}
    )
    pairs = read_corpora(args)
    model = fit(pairs, read_pairs(args.auxiliary), settings, args.cache)
    use_cache(model, args.cache)
    model.card["dev"] = score(model, [pair for pair in pairs if pair.split == "dev"])
    storage.write_files(args.output, storage.to_files(model))
    write_text(args.output / "README.md", card_text(model.card))
    logger.info("Wrote %s. %s", args.output, headline(model.card["dev"], "dev"))


def evaluate(args: Args) -> None:
    """Score a model on a corpus, beside the majority and always-yes baselines."""
    from ..batch.labeller import PipelineOptions, build_pipeline
    from ..reports import evaluation, exports, plots
    from ..reports.evaluation_text import evaluation_text
    from ..training.vectors import use_cache

    for path in filter(None, [args.output and args.output / "report.json", args.export]):
        check_new(path, args.overwrite, args.corpora)
    nlp, component = build_pipeline(PipelineOptions(model=args.model))
    model = component.relation_model
    use_cache(model, args.cache)
    if args.export:
        if (
            args.format not in exports.EXPORTERS
            or len(args.corpora) > 1
            or not args.corpora[0].is_file()
        ):
            raise InputError(
                "--export needs the scorer's one gold file as input, with --format conll16 "
                "or disrpt."
            )
        logger.info(
            "Wrote %s predictions to %s.",
            exports.EXPORTERS[args.format](model, args.corpora[0], args.export),
            args.export,
        )
        return
    pairs = read_corpora(args)
    split = args.split or next(
        (name for name in ("test", "dev") if any(p.split == name for p in pairs)), "all"
    )
    pairs = [pair for pair in pairs if split in ("all", pair.split)]
    reports = evaluation.evaluate(model, pairs)
    if not reports:
        raise CorpusError(
            f"There is no relation between sentences to score in the {split} split. Try "
            "--split all."
        )
    if args.texts:
        wanted = {pair.doc_id for pair in pairs}
        found = {
            name: nlp(text)._.discourse_relations
            for name, _, text in _documents([args.texts])
            if name in wanted
        }
        evaluation.add_running_text(reports, evaluation.in_hierarchy_of(model, pairs), found)
    text = evaluation_text(reports, split)
    print(text, end="")
    if args.output:
        write_text(args.output / "report.md", text)
        write_json(
            args.output / "report.json", {"model": model.digest, "split": split, "corpora": reports}
        )
        plots.evaluation_plots(reports, args.output)


def experiment(args: Args) -> None:
    """Run the study of Lan, Xu and Niu (2013) on a corpus, and write its tables and plots."""
    from ..corpora.jsonl import read_pairs
    from ..study.report import write_report
    from ..study.run import run_study

    check_new(args.output / "results.json", args.overwrite)
    pairs = read_corpora(args)
    results = run_study(
        pairs,
        read_pairs([args.auxiliary]),
        args.features,
        args.polarity_lexicon or None,
        args.max_raw,
        args.seed,
    )
    write_report(results, args.output)
    logger.info("Wrote %s.", args.output / "results.md")
