"""What each connective means, counted in annotated data."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from ..records import Pair
from .connectives import PRIORS

SenseCounts = dict[str, dict[str, float]]


def count_senses(pairs: Iterable[Pair], kind: str = "Explicit") -> SenseCounts:
    """Connective to sense to count, over the pairs of one kind."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for pair in pairs:
        if pair.kind == kind and pair.connective:
            counts[pair.connective.lower()].update(pair.senses)
    return {connective: dict(found) for connective, found in sorted(counts.items()) if found}


def with_priors(counts: SenseCounts, weight: int = 1) -> SenseCounts:
    """The counts of every listed connective, with `weight` observations of its prior sense
    added.
    """
    return {
        connective: dict(Counter(counts.get(connective, {})) + Counter({prior: weight}))
        for connective, prior in PRIORS.items()
    }


def commonest(counts: dict[str, float]) -> str:
    return max(sorted(counts), key=counts.__getitem__)
