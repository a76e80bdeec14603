"""Scores relations for `spacy evaluate` and `spacy train`."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from spacy.training import Example

from ..learning import metrics
from ..learning.metrics import Confusion
from ..pipeline.annotations import DEFAULT_EXTENSION, get_relations
from ..senses import level
from .evaluation import MISSED


def score_relations(
    examples: Iterable[Example], extension: str = DEFAULT_EXTENSION, **_: Any
) -> dict[str, Any]:
    """Against the reference Docs' `discourse_relations`, matched by where Arg2 starts.

    Sense scores are over the gold implicit relations, and do not depend on the predicted kind.
    A gold relation's `scores` has each of its senses as a key.
    """
    rows: defaultdict[str, list[tuple[list[str], str]]] = defaultdict(list)
    for example in examples:
        found = {r["arg2_start"]: r for r in get_relations(example.predicted, extension)}
        for gold in get_relations(example.reference):
            guess = found.get(gold["arg2_start"])
            rows["kind"].append(([gold.kind], guess.kind if guess else MISSED))
            if gold.kind == "Implicit" and gold.sense:
                sense = (guess.sense or _best_sense(guess.scores)) if guess else MISSED
                right = [gold.sense, *(s for s, p in gold.scores.items() if p == 1 and "." in s)]
                for depth in (1, 2):
                    rows[f"level{depth}"].append(
                        ([level(s, depth) for s in right], level(sense, depth))
                    )
    tables = {
        name: Confusion.of(
            [gold for gold, _ in found], [guess for _, guess in found], [""] * len(found)
        )
        for name, found in rows.items()
    }

    def overall(name: str, metric: metrics.Metric) -> float | None:
        return float(metric(tables[name].counts)) if name in tables else None

    each = {"p": metrics.precision, "r": metrics.recall, "f": metrics.f1}
    top = tables.get("level1")
    return {
        "relation_acc": overall("level1", metrics.accuracy),
        "relation_macro_f": overall("level1", metrics.macro_f1),
        "relation_level2_acc": overall("level2", metrics.accuracy),
        "relation_kind_acc": overall("kind", metrics.accuracy),
        "relation_per_type": top
        and {
            label: {key: float(metric(top.counts)[i]) for key, metric in each.items()}
            for i, label in enumerate(top.labels)
            if label != MISSED
        },
    }


def _best_sense(scores: dict[str, float]) -> str:
    """The likeliest level-2 sense under the likeliest label."""
    label = max((s for s in scores if "." not in s), key=scores.__getitem__)
    return max(
        (s for s in scores if level(s, 1) == label and s.count(".") == 1),
        key=scores.__getitem__,
        default=label,
    )
