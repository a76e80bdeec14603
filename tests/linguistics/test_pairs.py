"""Which spans become arguments."""

import textwrap

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_implicit import NotEnglishWarning

PROSE = (
    "The harbour froze in January, and the ferry to Norland stopped running. \"We can't "
    'leave," said '
    "Dr. Amara Voss. The islanders had no flour for weeks 😟. Many of them walked to Port "
    "Ellen over the "
    "ice.\n\nIn April the wind turned. However, the ferry stayed in its dock. Its engine had "
    "cracked "
    "in the cold, and nobody on the island could mend it."
)


def pairs(doc):
    return [(rel.arg1.text, rel.arg2.text) for rel in doc._.discourse_relations]


def sentences(doc):
    found = pairs(doc)
    return [one for one, _ in found[:1]] + [two for _, two in found]


@pytest.mark.parametrize("text", ["", " \n", "It rained.", "\n\nIt rained.\n\n", "... !!!"])
def test_no_pair(any_nlp, text):
    assert any_nlp(text)._.discourse_relations == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Trip Report\n\nIt rained. We left.\n\n", [("It rained.", "We left.")]),
        ("Trip Report\nIt rained. We left.", [("It rained.", "We left.")]),
        (
            "Dr. Okafor came at 5 p.m. on Monday. She stayed late.",
            [("Dr. Okafor came at 5 p.m. on Monday.", "She stayed late.")],
        ),
        ("He left. “Why?” she asked.", [("He left.", "“Why?” she asked.")]),
        (
            "Lund et al. found a gap. It is shown in Fig. 2 below.",
            [("Lund et al. found a gap.", "It is shown in Fig. 2 below.")],
        ),
        ("Prices fell.[1] Then wages fell.", [("Prices fell.[1]", "Then wages fell.")]),
        ("- Prices rose\n- Demand fell", [("Prices rose", "Demand fell")]),
        ("1. Boil the water\n2. Add the rice", [("Boil the water", "Add the rice")]),
        ("Ann: running late\nBo: no problem", [("running late", "no problem")]),
        (
            "running late\nno problem\nsee you soon",
            [("running late", "no problem"), ("no problem", "see you soon")],
        ),
        (
            "The road was\nicy. The bus slid\ninto a ditch.",
            [("The road was\nicy.", "The bus slid\ninto a ditch.")],
        ),
        ("It rained.\n\n# Did we leave?\n\nWe left. It was dark.", [("We left.", "It was dark.")]),
        ("It rained.\n\nWhat came next\n---\nWe left.", []),
        ("Run this.\n\n```\nx = 1. Y = 2.\n\nz = 3\n```\n\nIt prints.", []),
        ("Run this.\n\n    x = f(1)\n    y = 2\n\nIt prints.", []),
        ("See below.\n\n| a | b |\n|---|---|\n| It ran. | It won. |\n\nThat is all.", []),
        ("See below.\n\nname\tage\nAl\t7\n\nThat is all.", []),
        ("We lost the game. 😢\n\nThe coach left.", [("We lost the game. 😢", "The coach left.")]),
        (
            "1.1 Rent is due.\n1.2 The first month is free.",
            [("Rent is due.", "The first month is free.")],
        ),
        ("[9:15] Sam: running late\n[9:17] Mum ❤️: no problem", [("running late", "no problem")]),
        (
            "From: Al\nTo: Bo\n\nIt rained. We left.\n\nBest regards,\nAl Kim",
            [("It rained.", "We left.")],
        ),
        (
            "Should Schools Start Later?\n\nIt rained. We left.\n\n![A cat](cat.png)\n\n#wet #uk",
            [("It rained.", "We left.")],
        ),
        ("It rained.\n\n* * *\n\nWe left.", []),
        ("---\ntitle: A trip. A storm.\n---\nIt rained. We left.", [("It rained.", "We left.")]),
        (
            "    It rained all day.\n    We left at six.",
            [("It rained all day.", "We left at six.")],
        ),
    ],
)
def test_layout(any_nlp, text, expected):
    assert pairs(any_nlp(text)) == expected


@pytest.mark.parametrize(
    "expected",
    [
        ["J. R. Hale moved to the U.S. in 1990.", "He sold pens, ink, etc.", "The shop failed."],
        ['"Stop!" Maria shouted.', "Nobody heard."],
        ["It cost 3.50 (see p. 4).", "2019 was worse."],
        ["i missed the bus.", "it was early."],
        ["We waited... and waited.", "Did it come?", "No!"],
        ["That was John's.", "Mary took it."],
        ["It failed.12", "The money ran out. [laughs]", "We added vitamin D.", "Results improved."],
        [
            "School starts at 9 a.m.",
            "Parents cite 42 U.S.C. § 1983.",
            "I missed it 😭",
            "Now what?",
        ],
    ],
)
def test_sentences_are_cut_where_a_reader_would_cut(nlp, expected):
    assert sentences(nlp(" ".join(expected))) == expected


@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n", "\n", "\n \n\t\n"])
def test_a_pair_spans_a_paragraph_break(any_nlp, gap):
    (relation,) = any_nlp(f"The mill closed.{gap}Hundreds lost their jobs.")._.discourse_relations
    assert relation.same_paragraph is False


def test_within_paragraphs():
    nlp = spacy.blank("en")
    nlp.add_pipe("implicit_relation", config={"within_paragraphs": True})
    assert pairs(nlp("It rained. We left.\n\nThe inn was full.")) == [("It rained.", "We left.")]


def said(doc):
    return [
        (r.kind, r.sense, r.connective, r.same_paragraph, len(r.arg2.text.split()))
        for r in doc._.discourse_relations
    ]


@pytest.mark.parametrize("width", [24, 31, 40, 57, 72, 100])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_wrapping_line_ends_and_curly_quotes_change_nothing(any_nlp, width, line_end):
    curly = PROSE.replace('"We', "“We").replace(',"', ",”").replace("'", "’")
    text = "\n\n".join(
        textwrap.fill(paragraph, width) for paragraph in curly.split("\n\n")
    ).replace("\n", line_end)
    doc = any_nlp(text)
    assert said(doc) == said(any_nlp(PROSE))
    for record in (relation.to_dict() for relation in doc._.discourse_relations):
        assert text[record["arg1_start"] : record["arg1_end"]] == record["arg1"]
        assert text[record["arg2_start"] : record["arg2_end"]] == record["arg2"]


@pytest.mark.parametrize(
    "text",
    [
        "- The road was icy.\n- The bus slid.",
        "Ann: The road was icy.\nBo: The bus slid.",
        "The road was icy. [12] The bus slid.",
    ],
)
def test_markers_are_kept_from_the_model(nlp, text):
    (marked,), (plain,) = (
        nlp(t)._.discourse_relations for t in (text, "The road was icy. The bus slid.")
    )
    assert marked.scores == pytest.approx(plain.scores, abs=0.02)


@pytest.mark.parametrize(
    "text",
    [
        "Die Straße war vereist. Der Bus ist in den Graben gerutscht, und niemand wurde verletzt.",
        "La route était verglacée. Le bus a glissé dans un fossé, mais il y a eu peu de dégâts.",
        "Дорога обледенела. Автобус съехал в кювет.",
    ],
)
def test_other_languages_get_a_warning_and_no_relations(nlp, text):
    with pytest.warns(NotEnglishWarning, match="not English"):
        assert nlp(text)._.discourse_relations == []


@pytest.mark.parametrize(
    "text",
    [
        "Prices rose. Demand fell. Firms closed.",
        "Juan de la Cruz visited Los Angeles. La Jolla came next.",
    ],
)
def test_terse_english_is_english(nlp, text):
    assert pairs(nlp(text))


PIECES = [
    "It",
    "rained",
    "we left",
    "Bo:",
    ".",
    "?",
    ",",
    '"',
    "”",
    " ",
    " ",
    "\n",
    "\r\n",
    "\n\n",
    "\t",
    "- ",
    "# ",
    "```",
    "|",
    "[1]",
    "😀",
    "But",
    "\ufeff",
    "\xa0",
    "> ",
    "1.",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_arguments_are_trimmed_ordered_and_stable(nlp, text):
    doc = nlp(text)
    relations = doc._.discourse_relations
    for relation in relations:
        assert relation.arg1.end <= relation.arg2.start
        for span in (relation.arg1, relation.arg2):
            assert span.text == span.text.strip() != ""
    assert nlp(doc)._.discourse_relations == relations
