"""An evaluation, and a model's card, as Markdown."""

from collections.abc import Iterator
from typing import Any

from .evaluation import Report
from .markdown import cell, document, table

METHOD = (
    "Scores are percentages. Brackets hold 95% intervals from 1,000 resamples of documents. Where "
    "a pair has several gold senses, any is right. Macro-F1 is over the classes in the gold labels."
)
_KIND_TITLES = {
    "kinds": "every kind, on gold sentences",
    "running_text": "every kind, on running text",
}


def evaluation_text(reports: Report, split: str) -> str:
    return document([f"# Scores ({split})", METHOD, *_sections(reports, split)])


def headline(reports: Report, split: str) -> str:
    found = {name: report["implicit"] for name, report in reports.items() if "implicit" in report}
    return " ".join(
        f"{name} {split}, {own['pairs']:,} pairs: level-1 accuracy "
        f"{cell(own['levels']['1']['accuracy'])}, "
        f"against {own['levels']['1']['majority']['accuracy']['value']:.1f} for the majority class."
        for name, own in found.items()
    )


def card_text(card: dict[str, Any]) -> str:
    counts = ("implicit_pairs", "synthetic_pairs", "pairs_by_kind", "pairs_by_sense")
    facts = {
        **card["settings"],
        **card["tables"],
        **card["versions"],
        "calibration pairs": card["calibration_pairs"],
    }
    parts = [
        "# Model card",
        'A spacy-implicit model. Use it with `nlp.add_pipe("implicit_relation", '
        'config={"model": FOLDER})`.',
        "## Training data",
        table(
            ["What", "Of", "Pairs"],
            [(k.replace("_", " "), *item) for k in counts for item in card[k].items()],
        ),
        "## Settings and versions",
        table(["Name", "Value"], [(name, str(value)) for name, value in facts.items()]),
    ]
    return document([*parts, METHOD, *_sections(card["dev"], "dev")] if card.get("dev") else parts)


def _sections(reports: Report, split: str) -> Iterator[str]:
    for corpus, report in reports.items():
        if senses := report.get("implicit"):
            yield f"## {cell(corpus)} {split}: implicit relations, on gold arguments"
            yield f"{senses['pairs']:,} pairs in {senses['documents']:,} documents."
            for depth, scores in senses["levels"].items():
                yield f"### Level {depth}"
                yield from _classes(scores)
            yield from _thresholds("`score` against the level-1 label", senses["calibration"])
            yield from _thresholds(
                "`sense_score` against the full sense", senses["sense_calibration"]
            )
            yield from _genres("Level-1 accuracy", senses["genres"])
        for key, title in _KIND_TITLES.items():
            if kinds := report.get(key):
                yield f"## {cell(corpus)} {split}: {title}"
                yield (
                    f"{kinds['pairs']:,} annotated gaps, with a pair found at "
                    f"{kinds['found']:.1f}%. "
                    f"Kind and label both right: {cell(kinds['kind_and_label'])}, against "
                    f"{kinds['kind_and_label_majority']:.1f} for the commonest answer."
                )
                if kinds["explicit_label"] is not None:
                    yield (
                        f"Of the explicit relations found, {kinds['explicit_label']:.1f}% "
                        "have the right label."
                    )
                yield from _classes(kinds)
                yield from _thresholds("`score` against kind and label", kinds["calibration"])
                yield from _genres("Kind and label right", kinds["genres"])


def _classes(scores: Report) -> Iterator[str]:
    majority = scores["majority"]
    systems = {"Model": scores, f"Majority ({majority['label']})": majority}
    yield table(
        ["", "Accuracy", "Macro-F1"],
        [(n, s["accuracy"], s["macro_f1"]) for n, s in systems.items()],
    )
    yield table(
        ["Class", "Pairs", "Precision", "Recall", "F1", "Always-yes F1"],
        [
            (label, c["pairs"], c["precision"], c["recall"], c["f1"], c["always_yes_f1"]["value"])
            for label, c in scores["classes"].items()
        ],
    )


def _thresholds(title: str, calibration: Report | None) -> Iterator[str]:
    if calibration:
        yield f"### {title}"
        yield (
            f"Calibration error {calibration['error']:.3f}. "
            f"The surest quarter is {calibration['surest_quarter']:.1f}% right."
        )
        rows = [
            (row["threshold"], row["coverage"], row["precision"])
            for row in calibration["thresholds"]
        ]
        yield table(["At least", "Coverage", "Precision"], rows)


def _genres(title: str, genres: Report) -> Iterator[str]:
    if genres:
        yield "### By genre"
        rows = [
            (name, g["documents"], g["pairs"], g["accuracy"], g["majority"])
            for name, g in genres.items()
        ]
        yield table(["Genre", "Documents", "Pairs", title, "Majority"], rows)
