"""The PDTB sense hierarchies. A sense is a dotted path such as `Contingency.Cause.Result`."""

import re
from collections.abc import Iterable
from functools import cache

LEVEL_1 = ("Comparison", "Contingency", "Expansion", "Temporal")
KINDS = ("Implicit", "Explicit", "EntRel", "Hypophora", "NoRel")
KINDS_WITH_SENSE = ("Implicit", "Explicit")
# Corpora also have the AltLex types, which the model counts as Implicit.
CORPUS_KINDS = {**{kind: kind for kind in KINDS}, "AltLex": "Implicit", "AltLexC": "Implicit"}


def _either(role: str) -> list[str]:
    return [f"Arg1-as-{role}", f"Arg2-as-{role}"]


def level(sense: str, depth: int) -> str:
    """The sense cut to at most `depth` levels."""
    return ".".join(sense.split(".")[:depth])


def lineage(sense: str) -> list[str]:
    """The sense's ancestors from level 1 down, then the sense itself."""
    return [level(sense, depth + 1) for depth in range(sense.count(".") + 1)]


def is_under(sense: str, ancestor: str) -> bool:
    """Whether `sense` is `ancestor` or one of its descendants."""
    return f"{sense}.".startswith(f"{ancestor}.")


def with_ancestors(senses: Iterable[str]) -> list[str]:
    """The senses and all their ancestors, sorted."""
    return sorted({node for sense in senses for node in lineage(sense)})


def _paths(tree: dict[str, list[str]]) -> list[str]:
    return with_ancestors([*tree, *(f"{node}.{leaf}" for node in tree for leaf in tree[node])])


PDTB3 = _paths(
    {
        "Comparison.Concession": _either("denier"),
        "Comparison.Concession+SpeechAct": ["Arg2-as-denier+SpeechAct"],
        "Comparison.Contrast": [],
        "Comparison.Similarity": [],
        "Contingency.Cause": ["Reason", "Result", "NegResult"],
        "Contingency.Cause+Belief": ["Reason+Belief", "Result+Belief"],
        "Contingency.Cause+SpeechAct": ["Reason+SpeechAct", "Result+SpeechAct"],
        "Contingency.Condition": _either("cond"),
        "Contingency.Condition+SpeechAct": [],
        "Contingency.Negative-condition": _either("negCond"),
        "Contingency.Negative-condition+SpeechAct": [],
        "Contingency.Purpose": [*_either("goal"), "Arg2-as-negGoal"],
        "Expansion.Conjunction": [],
        "Expansion.Disjunction": [],
        "Expansion.Equivalence": [],
        "Expansion.Exception": _either("excpt"),
        "Expansion.Instantiation": _either("instance"),
        "Expansion.Level-of-detail": _either("detail"),
        "Expansion.Manner": _either("manner"),
        "Expansion.Substitution": _either("subst"),
        "Temporal.Asynchronous": ["Precedence", "Succession"],
        "Temporal.Synchronous": [],
    }
)
PDTB2 = _paths(
    {
        "Comparison.Concession": ["Expectation", "Contra-expectation"],
        "Comparison.Contrast": ["Juxtaposition", "Opposition"],
        "Comparison.Pragmatic concession": [],
        "Comparison.Pragmatic contrast": [],
        "Contingency.Cause": ["Reason", "Result"],
        "Contingency.Condition": [
            "Hypothetical",
            "General",
            "Unreal present",
            "Unreal past",
            "Factual present",
            "Factual past",
        ],
        "Contingency.Pragmatic cause": ["Justification"],
        "Contingency.Pragmatic condition": ["Relevance", "Implicit assertion"],
        "Expansion.Alternative": ["Conjunctive", "Disjunctive", "Chosen alternative"],
        "Expansion.Conjunction": [],
        "Expansion.Exception": [],
        "Expansion.Instantiation": [],
        "Expansion.List": [],
        "Expansion.Restatement": ["Specification", "Equivalence", "Generalization"],
        "Temporal.Asynchronous": ["Precedence", "Succession"],
        "Temporal.Synchrony": [],
    }
)

# A PDTB 2 sense takes the entry of its nearest listed ancestor, or else keeps its name.
_TO_PDTB3 = {
    "Comparison.Concession.Contra-expectation": "Comparison.Concession.Arg2-as-denier",
    "Comparison.Concession.Expectation": "Comparison.Concession.Arg1-as-denier",
    "Comparison.Contrast": "Comparison.Contrast",
    "Comparison.Pragmatic concession": "Comparison.Concession+SpeechAct",
    "Comparison.Pragmatic contrast": "Comparison",
    "Contingency.Condition": "Contingency.Condition",
    "Contingency.Pragmatic cause": "Contingency.Cause+Belief",
    "Contingency.Pragmatic condition": "Contingency.Condition+SpeechAct",
    "Expansion.Alternative": "Expansion",
    "Expansion.Alternative.Chosen alternative": "Expansion.Substitution.Arg2-as-subst",
    "Expansion.Alternative.Conjunctive": "Expansion.Disjunction",
    "Expansion.Alternative.Disjunctive": "Expansion.Disjunction",
    "Expansion.List": "Expansion.Conjunction",
    "Expansion.Restatement": "Expansion",
    "Expansion.Restatement.Equivalence": "Expansion.Equivalence",
    "Expansion.Restatement.Generalization": "Expansion.Level-of-detail.Arg1-as-detail",
    "Expansion.Restatement.Specification": "Expansion.Level-of-detail.Arg2-as-detail",
    "Temporal.Synchrony": "Temporal.Synchronous",
}


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).lower()


_SPELLINGS = {_key(sense): sense for sense in PDTB2 + PDTB3}
# Misspellings and variants found in the released corpora, as keys.
_REPAIRS = {
    "cmparison": "comparison",
    "asexcept": "asexcpt",
    ".none": "",
    "negativecause.negresult": "cause.negresult",
}


def canonical(name: str) -> str | None:
    """The standard spelling of a PDTB 2 or 3 sense, or None if it is neither."""
    key = _key(re.sub(r"[(\[].*[)\]]\s*$", "", name))
    for wrong, right in _REPAIRS.items():
        key = key.replace(wrong, right)
    return _SPELLINGS.get(key)


def from_last_part(name: str) -> str | None:
    """The PDTB 3 sense whose last part is `name`, as DiscoGeM writes its labels."""
    return next((s for s in PDTB3 if _key(s.rsplit(".", 1)[-1]) == _key(name)), None)


@cache
def to_pdtb3(sense: str) -> str:
    """The nearest PDTB 3 sense to a PDTB 2 one. Lossy.

    A user's label such as "cause" or "Contrast" is known by name. Others are returned unchanged.
    """
    if sense in PDTB3 or sense not in PDTB2:
        return from_last_part(sense) or sense
    return next(_TO_PDTB3[node] for node in reversed(lineage(sense)) if node in _TO_PDTB3)


def covers(label: str, sense: str) -> bool:
    """Whether a sense falls in a model's class, though one be of PDTB 2 and the other of PDTB 3."""
    # Restatement has no one PDTB 3 sense, but each of its children has.
    parts = (
        [s for s in PDTB2 if is_under(s, label) and "." in to_pdtb3(s)]
        if label not in PDTB3
        else []
    )
    wanted = [
        to_pdtb3(part)
        for part in parts or [label]
        if label not in PDTB2 or parts or "." not in label
    ]
    return is_under(sense, label) or any(is_under(to_pdtb3(sense), part) for part in wanted)


def cause_side(sense: str | None) -> int | None:
    """Which argument (1 or 2) states the cause, for a Cause sense with a direction."""
    match = re.match(r"Contingency\.Cause[^.]*\.(Reason|(?:Neg)?Result)", sense or "")
    return None if match is None else 2 if match[1] == "Reason" else 1
