"""A pair of sentences to named features. Each belongs to a group, which ASO keeps apart."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from . import attributes
from .cleaning import clean
from .connectives import Candidate, find_connective
from .layout import without_markers
from .lexicons import PolarityLexicon, verb_classes
from .words import Words, complete, text_words

# Goes up when a feature's name or meaning changes. Models record it.
FEATURE_VERSION = 1
ENCODER = "encoder"
PAPER = ("verbs", "polarity", "modality")
FEATURE_SETS = {
    "paper": PAPER,
    "words": (*PAPER, "words"),
    "full": (*PAPER, ENCODER),
    "encoder": (ENCODER,),
}

Features = dict[str, float]


@cache
def _top_classes(lemma: str) -> frozenset[str]:
    return frozenset(number.split(".")[0] for number in verb_classes()[lemma])


@dataclass(eq=False)
class Sentence:
    """One argument. What is worked out for it serves both pairs that it belongs to."""

    text: str  # cleaned
    words: Words
    polarities: dict[int, str]

    @classmethod
    def of(cls, text: str, words: Words, lexicon: PolarityLexicon) -> "Sentence":
        return cls(clean(text), words, attributes.word_polarities(words, lexicon))

    @cached_property
    def connective(self) -> Candidate | None:
        return find_connective(self.text)

    @cached_property
    def polarity(self) -> Counter[str]:
        return Counter(self.polarities.values())

    @cached_property
    def modality(self) -> list[str]:
        return sorted(set(attributes.modals(self.words).values()))

    @cached_property
    def verbs(self) -> tuple[Counter[frozenset[str]], float, str | None]:
        """Its verbs' top-level Levin classes, mean verb phrase length and first verb's tag."""
        classes = Counter(
            _top_classes(v) for v, _ in attributes.classes_of_verbs(self.words).values()
        )
        first = next((tag for tag in self.words.tags if tag[:2] in ("VB", "MD")), None)
        return classes, attributes.mean_verb_phrase_length(self.words), first


SentencePair = tuple[Sentence, Sentence]


def analyse_pairs(pairs: Iterable[tuple[str, str]], lexicon: PolarityLexicon) -> list[SentencePair]:
    """Ready-cut pairs, read as they would be in a document."""
    bare = [without_markers(*pair) for pair in pairs]
    words = {text: text_words(text) for text in dict.fromkeys(t for pair in bare for t in pair)}
    complete(list(words.values()))
    sentences = {text: Sentence.of(text, words[text], lexicon) for text in words}
    return [(sentences[one], sentences[two]) for one, two in bare]


def _verbs(one: Sentence, two: Sentence) -> Features:
    shared = sum(m * n for a, m in one.verbs[0].items() for b, n in two.verbs[0].items() if a & b)
    found: Features = {"verbs.pairs_in_one_class": shared}
    for arg, (_, length, first) in (("arg1", one.verbs), ("arg2", two.verbs)):
        found[f"{arg}.verb_phrase_length"] = length
        if first:
            found[f"{arg}.first_verb={first}"] = 1
    return found


def _crossed(name: str, one: dict[str, int], two: dict[str, int]) -> Features:
    """Each argument's counts, and their cross product."""
    found: Features = {f"arg1.{name}={a}": m for a, m in one.items()}
    for b, n in two.items():
        found[f"arg2.{name}={b}"] = n
        found.update({f"{name}={a}*{b}": m * n for a, m in one.items()})
    return found


def _polarity(one: Sentence, two: Sentence) -> Features:
    return _crossed("polarity", one.polarity, two.polarity)


def _modality(one: Sentence, two: Sentence) -> Features:
    return _crossed("modality", dict.fromkeys(one.modality, 1), dict.fromkeys(two.modality, 1))


def _words(one: Sentence, two: Sentence) -> Features:
    names, sides = [], [[w for w in s.words.lower if w[0].isalnum()] for s in (one, two)]
    for arg, words in zip(("arg1", "arg2"), sides, strict=True):
        names += [f"{arg}.word={word}" for word in words]
        names += [f"{arg}.opens={' '.join(words[:n])}" for n in (1, 2)]
    names.append(f"words.opening={' '.join(sides[0][:1] + sides[1][:1])}")
    shared = {word for word in set(sides[0]).intersection(sides[1]) if len(word) > 3}
    return {**dict.fromkeys(names, 1.0), "words.shared": len(shared)}


def _cues(one: Sentence, two: Sentence) -> Features:
    """What tells the kinds apart: questions, fragments and a possible connective."""
    names = []
    for arg, sentence in (("arg1", one), ("arg2", two)):
        names.append(f"{arg}.length={min(sentence.text.count(' '), 16).bit_length()}")
        if "?" in sentence.text[-3:]:
            names.append(f"{arg}.question")
        if sentence.verbs[2] is None:
            names.append(f"{arg}.verbless")
    if "arg1.question" in names and "arg2.question" not in names:
        names.append("question_then_statement")
    if found := two.connective:
        names += [f"connective={found.name}", f"connective={found.name}@{found.place}"]
        names += [
            f"connective.place={found.place}",
            f"connective.{'certain' if found.certain else 'ambiguous'}",
        ]
        names += ["connective.comma"] * found.comma
    return dict.fromkeys(names, 1.0)


GROUPS: dict[str, Callable[[Sentence, Sentence], Features]] = {
    "verbs": _verbs,
    "polarity": _polarity,
    "modality": _modality,
    "words": _words,
    "cues": _cues,
}


def pair_features(one: Sentence, two: Sentence, groups: Collection[str]) -> dict[str, Features]:
    """The named features of each of `groups`."""
    return {group: GROUPS[group](one, two) for group in groups if group != ENCODER}
