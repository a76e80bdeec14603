"""Scores a model beside its baselines: on gold arguments, and on running text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..corpora.selection import implicit_pairs, labels_at, one_per_gap
from ..learning import metrics
from ..learning.metrics import Confusion
from ..pipeline.model import Model
from ..records import Pair
from ..senses import KINDS_WITH_SENSE, PDTB2, PDTB3, is_under, level, to_pdtb3

Record = Mapping[str, Any]
Report = dict[str, Any]
MISSED = "(no pair)"


def predict(model: Model, pairs: Sequence[Pair], kind: str | None = None) -> list[Record]:
    return [
        vars(prediction) for prediction in model.predict_texts([pair.texts for pair in pairs], kind)
    ]


def in_hierarchy_of(model: Model, pairs: Iterable[Pair]) -> list[Pair]:
    """PDTB 2 gold senses become PDTB 3 ones for a model of those."""
    if not set(model.decoding.senses) <= set(PDTB3) or set(model.decoding.senses) <= set(PDTB2):
        return list(pairs)
    return [replace(pair, senses=tuple(map(to_pdtb3, pair.senses))) for pair in pairs]


def evaluate(model: Model, pairs: Sequence[Pair]) -> Report:
    """Scores on the pairs' gold arguments, for each corpus among them."""
    corpora = defaultdict(list)
    for pair in in_hierarchy_of(model, pairs):
        corpora[pair.corpus or "corpus"].append(pair)
    reports: defaultdict[str, Report] = defaultdict(dict)
    for name, own in sorted(corpora.items()):
        if implicit := implicit_pairs(own):
            records = predict(model, implicit, "Implicit")
            reports[name]["implicit"] = score_senses(implicit, records, model.decoding.senses)
        if gaps := one_per_gap(own):
            reports[name]["kinds"] = score_kinds(gaps, predict(model, gaps))
    return dict(reports)


def sense_confusion(pairs: Sequence[Pair], senses: Sequence[str], depth: int) -> Confusion:
    gold = [labels_at(pair, depth) for pair in pairs]
    return Confusion.of(
        gold, [level(sense, depth) for sense in senses], [pair.doc_id for pair in pairs]
    )


def score_senses(
    pairs: Sequence[Pair], records: Sequence[Record], classes: Sequence[str]
) -> Report:
    """`classes` are the model's. The majority baseline is the commonest class among these pairs."""
    report: Report = {
        "pairs": len(pairs),
        "documents": len({pair.doc_id for pair in pairs}),
        "levels": {},
    }
    for depth in (1, 2):
        # At level 2, a pair that was only labelled at level 1 has no right answer.
        kept = [
            i for i, pair in enumerate(pairs) if any(s.count(".") >= depth - 1 for s in pair.senses)
        ]
        if not kept or max(sense.count(".") for sense in classes) < depth - 1:
            continue
        own, senses = [pairs[i] for i in kept], [records[i]["sense"] for i in kept]
        frequencies = Counter(label for pair in own for label in labels_at(pair, depth))
        baseline = sense_confusion(own, [frequencies.most_common(1)[0][0]] * len(own), depth)
        report["levels"][str(depth)] = _classes(sense_confusion(own, senses, depth), baseline)
    right = [r["label"] in labels_at(p, 1) for p, r in zip(pairs, records, strict=True)]
    report["calibration"] = metrics.calibration([r["score"] for r in records], right)
    report["sense_calibration"] = metrics.calibration(
        [r["sense_score"] for r in records],
        [
            any(is_under(s, r["sense"]) for s in p.senses)
            for p, r in zip(pairs, records, strict=True)
        ],
    )
    majority = report["levels"]["1"]["majority"]["label"]
    report["genres"] = _by_genre(pairs, right, [majority in labels_at(pair, 1) for pair in pairs])
    return report


def score_kinds(gaps: Sequence[Pair], records: Sequence[Record | None]) -> Report:
    """For annotated gaps of every kind. A record is None where no pair was found at the gap."""
    gold, documents = [[pair.kind] for pair in gaps], [pair.doc_id for pair in gaps]
    kinds = [record["kind"] if record else MISSED for record in records]
    majority = Counter(pair.kind for pair in gaps).most_common(1)[0][0]
    report = _classes(
        Confusion.of(gold, kinds, documents), Confusion.of(gold, [majority] * len(gaps), documents)
    )
    wanted = [_kind_and_labels(pair) for pair in gaps]
    given = [f"{r['kind']}/{r['label'] or ''}" if r else MISSED for r in records]
    commonest = Counter(labels[0] for labels in wanted).most_common(1)[0][0]
    right = [guess in labels for guess, labels in zip(given, wanted, strict=True)]
    found = [(r["score"], hit) for r, hit in zip(records, right, strict=True) if r]
    explicit = [
        hit for p, k, hit in zip(gaps, kinds, right, strict=True) if p.kind == k == "Explicit"
    ]
    return report | {
        "pairs": len(gaps),
        "found": 100 * len(found) / len(gaps),
        "kind_and_label": Confusion.of(wanted, given, documents)
        .estimate(metrics.accuracy)
        .to_dict(),
        "kind_and_label_majority": 100 * sum(commonest in labels for labels in wanted) / len(gaps),
        "explicit_label": 100 * sum(explicit) / len(explicit) if explicit else None,
        "calibration": metrics.calibration([s for s, _ in found], [hit for _, hit in found])
        if found
        else None,
        "genres": _by_genre(gaps, right, [commonest in labels for labels in wanted]),
    }


def add_running_text(
    reports: Report, pairs: Sequence[Pair], relations: Mapping[str, Iterable[Record]]
) -> None:
    """Score each annotated gap by the relation, found in its whole document, whose Arg2 starts
    there.
    """
    starts = {(doc_id, r["arg2_start"]): r for doc_id, found in relations.items() for r in found}
    for name, report in reports.items():
        own = (p for p in pairs if (p.corpus or "corpus") == name and p.doc_id in relations)
        if gaps := one_per_gap(own):
            report["running_text"] = score_kinds(
                gaps, [starts.get((p.doc_id, p.sentence_start)) for p in gaps]
            )


def _kind_and_labels(pair: Pair) -> list[str]:
    labels = labels_at(pair, 1) if pair.kind in KINDS_WITH_SENSE else []
    return [f"{pair.kind}/{label}" for label in labels or [""]]


def _classes(confusion: Confusion, baseline: Confusion) -> Report:
    overall = {"accuracy": metrics.accuracy, "macro_f1": metrics.macro_f1}
    support = confusion.counts.sum(1).astype(int).tolist()
    return {
        **{name: confusion.estimate(metric).to_dict() for name, metric in overall.items()},
        "majority": {
            "label": baseline.labels[baseline.counts.sum(0).argmax()],
            **{name: baseline.estimate(metric).to_dict() for name, metric in overall.items()},
        },
        "classes": {
            label: {
                "pairs": n,
                **{
                    name: confusion.estimate(metric, label).to_dict()
                    for name, metric in metrics.OF_EACH_CLASS.items()
                },
            }
            for label, n in zip(confusion.labels, support, strict=True)
            if n
        },
        "confusion": {"labels": confusion.labels, "counts": confusion.counts.astype(int).tolist()},
    }


def _by_genre(pairs: Sequence[Pair], right: Sequence[bool], baseline: Sequence[bool]) -> Report:
    report = {}
    for genre in sorted({pair.genre for pair in pairs if pair.genre}):
        own = [i for i, pair in enumerate(pairs) if pair.genre == genre]
        hits = Confusion.of(
            [["True"]] * len(own), [str(right[i]) for i in own], [pairs[i].doc_id for i in own]
        )
        report[genre] = {
            "pairs": len(own),
            "documents": len({pairs[i].doc_id for i in own}),
            "accuracy": hits.estimate(metrics.accuracy).to_dict(),
            "majority": 100 * sum(baseline[i] for i in own) / len(own),
        }
    return report
