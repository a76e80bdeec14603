"""The counted parts of a model: what connectives mean, and which to suggest for a sense."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ..learning.calibration import calibrate
from ..linguistics.connective_list import NOT_SUGGESTED
from ..linguistics.connective_senses import SenseCounts, count_senses, with_priors
from ..linguistics.connectives import PRIORS
from ..pipeline.model import UNSEEN_COUNT, Decoding, Model
from ..records import Pair
from ..senses import PDTB3, covers, is_under, level, to_pdtb3
from .table import Table

MIN_EXPLICIT_PAIRS = 30
# So that a few odd annotations do not decide what a rare connective means.
PRIOR_WEIGHT = 6


def count(
    train: Sequence[Pair],
    main: Sequence[Pair],
    gaps: Table,
    classes: list[str],
    balance: float,
    base: Model | None,
) -> Decoding:
    counts = with_priors(count_senses(train), PRIOR_WEIGHT)
    for connective, inherited in base.decoding.connective_counts.items() if base else ():
        counts[connective] = dict(Counter(counts.get(connective)) + Counter(inherited))
    # Full PDTB 3 senses that only connectives express are added. Other label sets stay as they are.
    full = {s for s in PDTB3 if not any(other != s and is_under(other, s) for other in PDTB3)}
    explicit = (
        {s for found in counts.values() for s in found} & full if set(classes) <= full else set()
    )
    senses = sorted({*classes, *explicit})
    certain = [
        p.kind == "Explicit"
        for p, c in zip(gaps.pairs, gaps.connectives, strict=True)
        if c and c.certain
    ]
    rate = base.decoding.certain_rate if base else 0.9
    frequencies = Counter(level(sense, 1) for pair in main for sense in pair.senses)
    return Decoding(
        senses=senses,
        connective_counts=_onto(counts, senses),
        suggestions=_suggestions(senses, count_senses(main, "Implicit")),
        explicit_scales=base.decoding.explicit_scales if base else (0.5, 1.0),
        certain_rate=(sum(certain) + 20 * rate) / (len(certain) + 20),
        # A class with no implicit example has no probability to weigh.
        label_weights={
            top: (frequencies[top] / max(frequencies.values()) or 1) ** -balance
            for top in sorted({level(s, 1) for s in senses})
        },
    )


def _onto(counts: SenseCounts, senses: list[str]) -> SenseCounts:
    mapped: SenseCounts = {}
    for connective, found in counts.items():
        for sense, n in sorted(found.items()):
            # The most specific of the classes that fit.
            if fits := sorted(
                (s for s in senses if covers(s, sense)),
                key=lambda s: (s != sense, -len(to_pdtb3(s))),
            ):
                own = mapped.setdefault(connective, {})
                own[fits[0]] = own.get(fits[0], 0) + n
    return mapped


def _suggestions(senses: list[str], inserted: SenseCounts) -> dict[str, list[str]]:
    """The listed connectives of each sense, or else the one that annotators inserted most."""
    suggestions = {}
    for sense in senses:
        listed = [
            c for c, prior in PRIORS.items() if covers(sense, prior) and c not in NOT_SUGGESTED
        ]
        used = sorted(
            (c for c in inserted if sense in inserted[c]), key=lambda c: -inserted[c][sense]
        )
        suggestions[sense] = listed or used[:1]
    return suggestions


def calibrated(model: Model, gaps: Table, tuned_on: Collection[str]) -> Decoding:
    """Weigh the context against the counts, on explicit pairs that the encoder was not tuned on."""
    senses, counts = model.decoding.senses, model.decoding.connective_counts
    evidence = model.evidence(gaps.features, gaps.vectors)["sense"]
    plain = replace(model, decoding=replace(model.decoding, explicit_scales=(1.0, 1.0)))
    context, counted, targets = [], [], []
    for pair, found, scores in zip(gaps.pairs, gaps.connectives, evidence, strict=True):
        right = np.array([any(is_under(gold, sense) for gold in pair.senses) for sense in senses])
        usable = pair.kind == "Explicit" and pair.doc_id not in tuned_on and right.any()
        if usable and found and found.meaning in counts:
            logs = plain.sense_terms(found.meaning)[1]
            context.append(plain.sense_logits(scores, found.meaning) - logs)
            # Less the pair's own part in the counts.
            counted.append(np.log(np.maximum(np.exp(logs) - right, UNSEEN_COUNT)))
            targets.append(right)
    if len(targets) < MIN_EXPLICIT_PAIRS:
        return model.decoding
    terms = [np.array(context), np.array(counted)]
    scales = calibrate(terms, np.array(targets), biases=False).scales
    return replace(model.decoding, explicit_scales=(round(scales[0], 4), round(scales[1], 4)))
