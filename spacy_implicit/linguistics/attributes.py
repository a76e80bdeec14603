"""Polarity, modality and verb classes of a run of words, as Lan, Xu and Niu define them."""

from .lexicons import PolarityLexicon, verb_classes
from .words import Words

POLARITIES = ("positive", "negated_positive", "negative", "neutral")
# A positive word is negated this many words after a negator, in the same clause.
NEGATION_REACH = 5

_NEGATORS = frozenset(
    "not n't nt no never none nobody nothing nowhere neither nor without cannot hardly scarcely "
    "barely seldom rarely".split()
)
# Negator and next word that negate nothing.
_FALSE_NEGATIONS = frozenset(
    "not only|not just|not merely|not simply|not least|n't only|n't just|no doubt|no wonder|"
    "no matter|without doubt".split("|")
)
_CLAUSE_ENDS = frozenset(". ! ? , ; : — -- … ... but yet although though because however".split())
_MODAL_FORMS = {
    form: base
    for base, forms in {
        "can": "can ca could cannot",
        "may": "may might",
        "must": "must",
        "need": "need needs needed needing",
        "shall": "shall sha should",
        "will": "will wo would 'll ll 'd",
    }.items()
    for form in forms.split()
}
_ALSO_NOUNS = frozenset("can will might must may".split())
_DETERMINERS = frozenset("a an the my your his its our their every".split())
_SUBJECTS = frozenset("i you he she it we they there who that".split())
_NOT = ("not", "n't", "nt")
_PHRASE_ENDS = frozenset([".", ",", ":", "CC", "WDT", "WP", "WRB", "-LRB-", "-RRB-", "''"])


def word_polarities(words: Words, lexicon: PolarityLexicon) -> dict[int, str]:
    """The position and polarity of each word of one sentence that has one."""
    found = {}
    negated_until = -1
    for i, (word, tag, lemma) in enumerate(zip(words.lower, words.tags, words.lemmas, strict=True)):
        if word in _NEGATORS:
            if " ".join(words.lower[i : i + 2]) not in _FALSE_NEGATIONS:
                negated_until = i + NEGATION_REACH
        elif word in _CLAUSE_ENDS:
            negated_until = -1
        # The preposition "like" is no praise.
        elif tag != "IN" and (polarity := lexicon.polarity(word, tag, lemma)):
            found[i] = (
                "negated_positive" if polarity == "positive" and i <= negated_until else polarity
            )
    return found


def modals(words: Words) -> dict[int, str]:
    """The position and base form of each modal verb."""
    return {
        i: _MODAL_FORMS[w]
        for i, w in enumerate(words.lower)
        if w in _MODAL_FORMS and _is_modal(words, i)
    }


def _is_modal(words: Words, i: int) -> bool:
    """Taggers see these words as modals nearly always, so their neighbours are checked too."""
    word, tag, form = words.lower[i], words.tags[i], words.forms[i]
    before, before_tag = (words.lower[i - 1], words.tags[i - 1]) if i else ("", "")
    after, after_tag = (
        (words.lower[i + 1], words.tags[i + 1]) if i + 1 < len(words.tags) else ("", "")
    )
    ahead = [t for t in words.tags[i + 1 : i + 5] if not t.startswith("RB")]
    if _MODAL_FORMS[word] == "need":
        verb = tag[:2] in ("VB", "MD") or before in _SUBJECTS
        return verb and before not in _DETERMINERS and (after in ("to", *_NOT) or tag == "MD")
    if after in _NOT:
        return True
    if word == "'d":  # "had" before a participle
        return after != "better" and (
            ahead[:1] == ["VB"] or (tag == "MD" and ahead[:1] not in (["VBN"], ["VBD"]))
        )
    if word in ("ca", "wo", "sha"):
        return False
    if word not in _ALSO_NOUNS:
        return word != "ll" or before in _SUBJECTS
    if before in _DETERMINERS or (form.istitle() and before.isalnum()):
        return False
    if before in _SUBJECTS or (after in _SUBJECTS and not before.isalnum()):
        return True
    if before_tag in ("JJ", "POS", "PRP$", "IN") and after_tag != "VB":
        return False
    if form.istitle() and after_tag in ("VBD", "VBZ", "CD", "MD"):
        return False
    common_noun_before = before_tag == "NN" and word != "may"
    return tag == "MD" and (not common_noun_before or after == "," or "VB" in ahead[:2])


def classes_of_verbs(words: Words) -> dict[int, tuple[str, list[str]]]:
    """The position, lemma and Levin classes of each main verb that is in a class."""
    table = verb_classes()
    return {i: (lemma, table[lemma]) for i, lemma in _main_verbs(words) if lemma in table}


def _main_verbs(words: Words) -> list[tuple[int, str]]:
    """The position and lemma of each verb, less the auxiliaries."""
    found = []
    for i, lemma in enumerate(words.lemmas):
        if lemma in ("be", "have", "do", "need"):
            ahead = [t for t in words.tags[i + 1 : i + 4] if t not in ("RB", "PRP")]
            if ahead and ahead[0].startswith("VB"):
                continue
        if lemma:
            found.append((i, lemma))
    return found


def mean_verb_phrase_length(words: Words) -> float:
    """In words.

    With no parse, a phrase runs from a group of verbs to the next one or a clause's end.
    """
    phrases = length = 0
    inside = in_group = False
    for tag in words.tags:
        if tag[:2] in ("VB", "MD"):
            phrases += not in_group
            inside = in_group = True
        elif tag in _PHRASE_ENDS:
            inside = in_group = False
        elif tag not in ("RB", "TO"):
            in_group = False
        length += inside
    return length / phrases if phrases else 0.0
