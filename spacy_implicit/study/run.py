"""Runs every setting of the study, and gathers the figures as plain values."""

import logging
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy import stats

from ..corpora.selection import implicit_pairs, labels_at
from ..errors import CorpusError
from ..learning.encoder import load_encoder
from ..linguistics.connective_senses import count_senses
from ..linguistics.features import ENCODER, FEATURE_SETS
from ..linguistics.lexicons import read_polarity
from ..pipeline.rows import RowSpace
from ..pipeline.storage import load_model
from ..records import Pair
from ..senses import level
from ..training.fit import sample
from ..training.table import Table
from .trials import Bench, Outcomes, Part, best_on_dev, mean_dev, mean_test

logger = logging.getLogger(__name__)

SINGLE = ("imp", "raw", "exp", "imp+exp", "imp+raw", "imp+exp+raw")
MULTI = ("ASO exp", "ASO raw", "ASO exp+raw")
# Each is the claim that the first setting beats the second.
COMPARISONS = (
    *((name, "imp") for name in MULTI),
    *(("imp", name) for name in SINGLE[1:]),
    *zip(MULTI, SINGLE[3:], strict=True),
    ("ASO exp", "ASO raw"),
    ("ASO raw", "ASO exp"),
    ("exp", "raw"),
)
DIMENSIONS = (1, 2, 4, 8, 16, 32)
SHARES = (0.05, 0.15, 0.4)
LEVEL_2_TYPES = 10
MIN_USES = 10

Results = dict[str, Any]


def run_study(
    pairs: Sequence[Pair],
    synthetic: Iterable[Pair],
    features: str,
    lexicon: str | None,
    max_raw: int,
    seed: int,
) -> Results:
    study = _Study(pairs, synthetic, features, lexicon, max_raw, seed)
    top = study.bench(1)
    logger.info("Trying ASO's dimension")
    by_dimension = {h: top.trial(*study.data(MULTI[-1]), study.alphas[1], h) for h in DIMENSIONS}
    h = max(by_dimension, key=lambda size: mean_dev(by_dimension[size]))
    settings = {name: study.tuned(top, name, h) for name in SINGLE + MULTI}
    best = [max(names, key=lambda name: mean_dev(settings[name])) for names in (SINGLE, MULTI)]
    second = study.bench(2)
    return {
        "features": features,
        "polarity_lexicon": study.lexicon.name,
        "seed": seed,
        "pairs": {name: len(part.pairs) for name, part in study.parts.items()},
        "distribution": study.distribution(),
        "level_1": {name: _described(outcomes) for name, outcomes in settings.items()},
        "level_2": {
            name: _described(study.tuned(second, name, h)) for name in best if second.labels
        },
        "comparisons": [_compare(a, b, settings) for a, b in COMPARISONS],
        "ambiguity": _ambiguity([pair for pair in pairs if pair.split == "train"]),
        "dimension": {
            "chosen": h,
            "dev": [(size, mean_dev(found)) for size, found in by_dimension.items()],
            "test": [(size, mean_test(found).value) for size, found in by_dimension.items()],
        },
        "training_size": {
            name: study.curve(top, name, h, settings[name])
            for name in ("imp", SINGLE[-1], MULTI[-1])
        },
    }


class _Study:
    def __init__(
        self,
        pairs: Sequence[Pair],
        synthetic: Iterable[Pair],
        features: str,
        lexicon: str | None,
        max_raw: int,
        seed: int,
    ) -> None:
        self.seed, self.lexicon, groups = seed, read_polarity(lexicon), FEATURE_SETS[features]
        reserved = {pair.doc_id for pair in pairs if pair.split != "train"}
        made = [pair for pair in synthetic if pair.senses and pair.doc_id not in reserved]
        names = {"imp": "train", "dev": "dev", "test": "test"}
        chosen = {
            name: [p for p in implicit_pairs(pairs) if p.split == split]
            for name, split in names.items()
        }
        chosen["exp"] = [pair for pair in made if pair.corpus == "exp"]
        chosen["raw"] = sample((pair for pair in made if pair.corpus == "raw"), max_raw, seed)
        for name, own in chosen.items():
            if len({level(pair.senses[0], 1) for pair in own}) < 2:
                raise CorpusError(
                    f"The study's {name!r} data has {len(own)} pairs, in under two classes. "
                    "It needs a corpus with "
                    "train, dev and test splits and explicit connectives, and pairs mined "
                    "from raw text."
                )
        encoder = load_encoder(load_model("fast").encoder_files) if ENCODER in groups else None
        logger.info("Reading %s pairs", f"{sum(map(len, chosen.values())):,}")
        tables = {
            name: Table.read(own, groups, self.lexicon, encoder) for name, own in chosen.items()
        }
        space = RowSpace.for_vectors(tables["imp"].vectors, standardise=False)
        self.space = space.extended(
            [row for name in ("imp", "exp", "raw") for row in tables[name].features]
        )
        self.parts = {
            name: Part(table.pairs, table.matrix(self.space)) for name, table in tables.items()
        }
        self.alphas = (0.01, 0.1, 1.0) if encoder else (0.0001, 0.003, 0.1)

    def bench(self, depth: int) -> Bench:
        """For the commonest senses of that level which every split has."""
        train, dev, test = (self._counts(name, depth) for name in ("imp", "dev", "test"))
        labels = [label for label, _ in train.most_common() if dev[label] and test[label]][
            :LEVEL_2_TYPES
        ]
        return Bench(
            self.parts["dev"], self.parts["test"], sorted(labels), self.space.column_groups
        )

    def _counts(self, name: str, depth: int) -> Counter[str]:
        labels = (label for pair in self.parts[name].pairs for label in labels_at(pair, depth))
        return Counter(label for label in labels if label.count(".") == depth - 1)

    def distribution(self) -> Results:
        counts = {name: self._counts(name, 1) + self._counts(name, 2) for name in self.parts}
        return {
            label: {name: counts[name][label] for name in counts}
            for label in sorted(set().union(*counts.values()))
        }

    def data(self, setting: str, imp: Part | None = None) -> tuple[list[Part], list[Part]]:
        """What a setting pools, and what it takes as auxiliary."""
        parts = {**self.parts, "imp": imp or self.parts["imp"]}
        named = [parts[name] for name in setting.removeprefix("ASO ").split("+")]
        return ([parts["imp"]], named) if setting in MULTI else (named, [])

    def tuned(self, bench: Bench, setting: str, h: int) -> Outcomes:
        logger.info("Training %s for %d senses", setting, len(bench.labels))
        return best_on_dev([bench.trial(*self.data(setting), alpha, h) for alpha in self.alphas])

    def curve(self, bench: Bench, setting: str, h: int, whole: Outcomes) -> list[tuple[int, float]]:
        """Mean test F1 with nested samples of the real pairs, at the penalty that all of them
        favour most.
        """
        real = self.parts["imp"]
        order = random.Random(self.seed).sample(range(len(real.pairs)), len(real.pairs))
        alpha = Counter(outcome.settings["alpha"] for outcome in whole.values()).most_common(1)[0][
            0
        ]
        parts = [real.take(order[: int(share * len(order))]) for share in SHARES]
        return [
            (len(part.pairs), mean_test(bench.trial(*self.data(setting, part), alpha, h)).value)
            for part in parts
            if len(set(part.problem(1)[1])) > 1
        ] + [(len(order), mean_test(whole).value)]


def _described(outcomes: Outcomes) -> Results:
    classes = {label: outcome.to_dict() for label, outcome in outcomes.items()}
    always_yes = np.mean([scores["always_yes_f1"]["value"] for scores in classes.values()])
    return {
        "classes": classes,
        "mean_f1": mean_test(outcomes).to_dict(),
        "always_yes_f1": float(always_yes),
    }


def _compare(better: str, worse: str, settings: dict[str, Outcomes]) -> Results:
    """A one-tailed t-test paired by class, and a bootstrap of mean F1 paired by document."""
    gains = [
        settings[better][label].f1.value - outcome.f1.value
        for label, outcome in settings[worse].items()
    ]
    gain = mean_test(settings[better]) - mean_test(settings[worse])
    t_test = (
        stats.ttest_1samp(gains, 0, alternative="greater").pvalue if np.ptp(gains) > 1e-9 else None
    )
    return {
        "better": better,
        "worse": worse,
        "gain": gain.to_dict(),
        "t_test_p": t_test,
        "bootstrap_p": float((np.sum(gain.resampled <= 0) + 1) / (len(gain.resampled) + 1)),
    }


def _ambiguity(train: Sequence[Pair]) -> list[Results]:
    """How each connective's level-2 senses differ between being written and being inserted."""
    uses = {kind: count_senses(train, kind) for kind in ("Explicit", "Implicit")}
    rows = []
    for connective in sorted(uses["Explicit"].keys() & uses["Implicit"].keys()):
        totals = {kind: sum(counts[connective].values()) for kind, counts in uses.items()}
        shares = {kind: Counter[str]() for kind in uses}
        for kind, counts in uses.items():
            for sense, n in counts[connective].items():
                shares[kind][level(sense, 2)] += n / totals[kind]  # type: ignore[assignment]
        if min(totals.values()) >= MIN_USES:
            distance = sum((shares["Explicit"] - shares["Implicit"]).values())
            rows.append(
                {"connective": connective, "uses": totals, "senses": shares, "distance": distance}
            )
    return sorted(rows, key=lambda row: -row["distance"])
