"""The study's results as JSON, Markdown and two plots."""

from collections.abc import Iterator
from pathlib import Path

from ..files import write_json, write_text
from ..reports.markdown import cell, document, table
from ..reports.plots import draw_lines, figure
from .run import Results


def write_report(results: Results, folder: Path) -> None:
    write_json(folder / "results.json", results)
    write_text(folder / "results.md", document(_sections(results)))
    always_yes = results["level_1"]["imp"]["always_yes_f1"]
    dimension = {split: results["dimension"][split] for split in ("dev", "test")}
    for name, lines, xlabel in (
        ("dimension", dimension, "Rows of the shared structure in each feature group"),
        ("training-size", results["training_size"], "Real implicit training pairs"),
    ):
        with figure(folder / f"{name}.png", (5.5, 3.6)) as (axes,):
            axes.axhline(always_yes, color="grey", linestyle=":", label="always yes (test)")
            draw_lines(
                axes, lines, xscale="log", xlabel=xlabel, ylabel="Mean one-against-the-rest F1"
            )


def _sections(results: Results) -> Iterator[str]:
    yield f"# The study with the `{results['features']}` features"
    yield (
        "Scores are percentages on the test split. Penalties, thresholds and ASO's dimension "
        f"({results['dimension']['chosen']}) were chosen on dev. Brackets hold 95% intervals from "
        f"1,000 resamples of documents. Polarity lexicon: {cell(results['polarity_lexicon'])}."
    )
    if results["features"] == "full":
        yield (
            "The encoder has already learned from mined connectives, and from the train splits of "
            "GDTB and DiscoGeM. Every setting includes that, whatever its classifier is trained on."
        )
    yield "## Table 1: senses"
    rows = [(label, *counts.values()) for label, counts in results["distribution"].items()]
    yield table(["Sense", *results["pairs"]], [*rows, ("All pairs", *results["pairs"].values())])
    yield "## Table 2: level 1, one against the rest"
    yield from _scores(results["level_1"])
    if results["level_2"]:
        yield "## Table 3: level 2, for the best single-task and multi-task settings"
        yield from _scores(results["level_2"])
    yield "## Table 4: does the first setting beat the second?"
    yield (
        "The t-test is one-tailed and paired by class. The bootstrap is paired by document. "
        "Neither is corrected for the number of comparisons."
    )
    yield table(
        ["First", "Second", "Gain in mean F1", "t-test p", "Bootstrap p"],
        [
            (
                c["better"],
                c["worse"],
                c["gain"],
                c["t_test_p"] and f"{c['t_test_p']:.3f}",
                f"{c['bootstrap_p']:.3f}",
            )
            for c in results["comparisons"]
        ],
    )
    yield "## Connectives, written and inserted"
    yield (
        "Level-2 senses in the train split. The distance is the share of uses that would "
        "have to change sense to make the two agree."
    )
    yield table(
        ["Connective", "Explicit", "Its senses", "Implicit", "Its senses", "Distance"],
        [
            (
                row["connective"],
                *(
                    part
                    for kind in row["uses"]
                    for part in (row["uses"][kind], _top(row["senses"][kind]))
                ),
                f"{row['distance']:.2f}",
            )
            for row in results["ambiguity"]
        ],
    )
    yield "## Plots"
    yield (
        "![Score against ASO's dimension](dimension.png)\n![Score against real training "
        "data](training-size.png)"
    )


def _top(shares: dict[str, float]) -> str:
    ranked = sorted(shares.items(), key=lambda item: -item[1])[:2]
    return ", ".join(f"{sense.rpartition('.')[2]} {share:.0%}" for sense, share in ranked)


def _scores(settings: Results) -> Iterator[str]:
    yield table(
        ["Setting", "Mean F1", "Always-yes F1"],
        [(n, s["mean_f1"], s["always_yes_f1"]) for n, s in settings.items()],
    )
    yield table(
        ["Sense", "Setting", "Precision", "Recall", "F1", "Always-yes F1"],
        [
            (
                label,
                name,
                c["precision"]["value"],
                c["recall"]["value"],
                c["f1"],
                c["always_yes_f1"]["value"],
            )
            for label in next(iter(settings.values()))["classes"]
            for name, c in ((name, setting["classes"][label]) for name, setting in settings.items())
        ],
    )
