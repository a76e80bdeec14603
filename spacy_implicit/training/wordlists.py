"""Compiles the bundled tables from openly licensed sources, laid out as NLTK's data is."""

import re
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

from ..corpora.rows import files_in
from ..files import write_text
from ..linguistics.lexicons import (
    ANY,
    BUNDLED_NAME,
    POLARITY_FILE,
    VERB_CLASS_FILE,
    PolarityLexicon,
)

# VADER rates words from -4 to 4.
NEUTRAL_BELOW = 0.5
_WORD = re.compile(r"[a-z][a-z-]*[a-z]")
_CONTRACTED = {
    "'s": "be",
    "'re": "be",
    "'m": "be",
    "'ve": "have",
    "'d": "have",
    "ai": "be",
    "gon": "go",
}


def _lines(path: Path) -> list[str]:
    return files_in(path)[0].read_text("latin-1").splitlines()


def write_tables(nltk_data: Path, folder: Path) -> None:
    note = "# Compiled from {}. See THIRD_PARTY_NOTICES.md.\n"
    polarity = note.format("Hu and Liu's Opinion Lexicon (CC BY 4.0) and VADER (MIT)")
    write_text(folder / POLARITY_FILE.name, polarity + _polarity(nltk_data).to_text())
    rows = "".join(
        f"{verb}\t{' '.join(found)}\n" for verb, found in _verb_classes(nltk_data).items()
    )
    verbs = note.format("VerbNet (copyright University of Colorado)")
    write_text(folder / VERB_CLASS_FILE.name, verbs + rows)


def _polarity(nltk_data: Path) -> PolarityLexicon:
    """Hu and Liu's verdict, else VADER's.

    The words that VADER rates near zero are the neutral ones.
    """
    found = {}
    for line in _lines(nltk_data / "sentiment/vader_lexicon/vader_lexicon.txt"):
        word, rating = line.split("\t")[:2]
        sign = "positive" if float(rating) > 0 else "negative"
        found[word] = "neutral" if abs(float(rating)) < NEUTRAL_BELOW else sign
    for sign in ("positive", "negative"):
        found |= dict.fromkeys(
            _lines(nltk_data / f"corpora/opinion_lexicon/{sign}-words.txt"), sign
        )
    return PolarityLexicon(
        BUNDLED_NAME, {w: {ANY: sign} for w, sign in found.items() if _WORD.fullmatch(w)}
    )


def _verb_classes(nltk_data: Path) -> dict[str, list[str]]:
    classes = defaultdict(set)
    for path in files_in(nltk_data / "corpora/verbnet3", "*.xml"):
        root = ElementTree.parse(path).getroot()
        number = re.search(r"-(\d[\d.]*)", root.attrib["ID"])
        for member in root.iter("MEMBER"):
            if number and _WORD.fullmatch(member.attrib["name"]):
                classes[member.attrib["name"]].add(number[1])
    return {
        verb: sorted(found, key=lambda number: [int(part) for part in number.split(".")])
        for verb, found in sorted(classes.items())
    }


def verb_lemmas(nltk_data: Path) -> dict[str, str]:
    """Each inflected form of WordNet's verbs, to its base form."""
    wordnet = nltk_data / "corpora/wordnet"
    entries = [line.split() for line in _lines(wordnet / "index.verb") if line[0] != " "]
    # By how many of its senses were ever seen in text, so that "sing" wins "singing" from "singe".
    uses = {row[0]: int(row[5 + int(row[3])]) for row in entries if _WORD.fullmatch(row[0])}
    irregular = {row[0]: row[1] for row in map(str.split, _lines(wordnet / "verb.exc"))}
    doubled = {base for form, base in irregular.items() if form == f"{base}{base[-1]}ing"}
    lemmas: dict[str, str] = {}
    for base in sorted(uses, key=lambda verb: (uses[verb], verb)):
        stem = base[:-1] + "i" if re.search("[^aeiou]y$", base) else base
        forms = [
            stem + "es" if stem != base or re.search("(?:[sxzo]|[cs]h)$", base) else base + "s"
        ]
        if base not in doubled:
            forms += [stem.removesuffix("e") + "ed", re.sub("(?<=.[^eoy])e$", "", base) + "ing"]
        lemmas |= dict.fromkeys(forms, base)
    lemmas = {form: base for form, base in lemmas.items() if not uses.get(form)}
    lemmas |= {
        form: base
        for form, base in irregular.items()
        if _WORD.fullmatch(form) and form not in ("feed", "seed", "bed")
    }
    return dict(sorted((lemmas | _CONTRACTED).items()))
