import pytest
import spacy
from spacy.tokens import Doc, DocBin

from spacy_implicit import ImplicitError
from spacy_implicit.linguistics.features import PAPER, Sentence, pair_features
from spacy_implicit.linguistics.lexicons import bundled_polarity, read_polarity
from spacy_implicit.linguistics.words import Words


def attributes_only(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("discourse_attributes", config=config)
    return nlp


def nonzero(span):
    return {name: n for name, n in span._.polarity_counts.items() if n}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No. Good work.", {"positive": 2}),
        ("The soup is not good.", {"negated_positive": 1}),
        ("The soup wasn’t very good.", {"negated_positive": 1}),
        ("It is not only good but cheap.", {"positive": 1, "negative": 1}),
        ("It was not red but beautiful.", {"positive": 1}),
        ("No, the soup is good.", {"positive": 1}),
        ("The soup is not awful.", {"negative": 1}),
        ("It looks like a pot.", {}),
    ],
)
def test_polarity(any_nlp, text, expected):
    assert nonzero(any_nlp(text)) == expected


def test_a_span_is_read_in_its_context(nlp):
    doc = nlp("The soup is not good. He kicked a tin can.")
    assert doc[4:5]._.polarity_counts == {
        "positive": 0,
        "negated_positive": 1,
        "negative": 0,
        "neutral": 0,
    }
    assert doc[10:11]._.modality == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She couldn't come.", ["can"]),
        ("I can’t stay and I won’t go.", ["can", "will"]),
        ("We cannot wait.", ["can"]),
        ("They'll come.", ["will"]),
        ("He'd go if he could.", ["can", "will"]),
        ("He'd gone by then.", []),
        ("You should rest, and you must eat.", ["must", "shall"]),
        ("We shan't be long.", ["shall"]),
        ("It might rain.", ["may"]),
        ("May I sit here?", ["may"]),
        ("She needs to sleep.", ["need"]),
        ("You needn't shout.", ["need"]),
        ("The dog can swim.", ["can"]),
        ("He kicked a tin can.", []),
        ("We met in May.", []),
        ("There is a need to act.", []),
        ("She read his will.", []),
        ("I saw Will at the shop.", []),
    ],
)
def test_modality(any_nlp, text, expected):
    assert any_nlp(text)._.modality == expected


def test_verb_classes(any_nlp):
    found = any_nlp("The bus has slid past the playground slide.")._.verb_classes
    assert list(found) == ["slide"]
    assert {"11.2", "51.3.1"} <= set(found["slide"])


def test_the_hosts_tags_and_lemmas_are_used(nlp):
    doc = Doc(
        nlp.vocab,
        words=["They", "saw", "logs"],
        tags=["PRP", "VBD", "NNS"],
        lemmas=["they", "saw", "log"],
    )
    assert list(nlp(doc)._.verb_classes) == ["saw"]


MPQA = (
    "type=weaksubj len=1 word1=soup pos1=noun stemmed1=n priorpolarity=negative\n"
    "type=weaksubj len=1 word1=simmer pos1=verb stemmed1=y priorpolarity=positive\n"
    "type=weaksubj len=1 word1=pot pos1=adj stemmed1=n priorpolarity=negative\n"
)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (MPQA, "utf-8"),
        ("soup,2,negative\nsimmer,positive,1\nsimmer,negative,0\n", "utf-8"),
        ("pot 22\tnegative\nsoup\tnegative\nsimmer\tpositive\n", "utf-16"),
        (
            "My café list\r\n\r\nWord;Polarity\r\nSoup;Negative\r\n;\r\nsimmer;POSITIVE\r\n",
            "cp1252",
        ),
        ('"soup",-1.5\n"simmer",2\n', "utf-8-sig"),
    ],
)
def test_a_users_lexicon_replaces_the_table(tmp_path, text, encoding):
    (tmp_path / "list").write_bytes(text.encode(encoding))
    doc = attributes_only(polarity_lexicon=str(tmp_path / "list"))(
        "The good soup simmered in a pot."
    )
    assert nonzero(doc) == {"negative": 1, "positive": 1}
    assert nonzero(doc[1:2]) == {}


def test_a_users_lexicon_is_saved_and_leaves_other_pipelines_alone(tmp_path, nlp):
    (tmp_path / "list").write_text("soup,negative\n")
    own = attributes_only(polarity_lexicon=str(tmp_path / "list"))
    own.to_disk(tmp_path / "saved")
    (tmp_path / "list").unlink()
    loaded = spacy.load(tmp_path / "saved")
    loaded.add_pipe("implicit_relation")
    data = DocBin(store_user_data=True, docs=[loaded("The soup is good.")]).to_bytes()
    assert nonzero(nlp("The soup is good.")) == {"positive": 1}
    assert nonzero(next(DocBin().from_bytes(data).get_docs(nlp.vocab))) == {"negative": 1}


def test_a_bad_lexicon_line_is_named(tmp_path):
    (tmp_path / "list").write_text("good,positive\nsoup\n")
    with pytest.raises(ImplicitError, match="line 2"):
        read_polarity(tmp_path / "list")


def tagged(text, tags, lemma):
    forms, tags = text.split(), tags.split()
    lemmas = [lemma if tag.startswith("VB") else "" for tag in tags]
    words = Words([], forms, [form.lower() for form in forms], tags, lemmas)
    return Sentence.of(text, words, bundled_polarity())


def test_the_papers_features():
    pair = (
        tagged("The good bus slid .", "DT JJ NN VBD .", "slide"),
        tagged(
            "It could roll into an awful , ugly ditch .", "PRP MD VB IN DT JJ , JJ NN .", "roll"
        ),
    )
    assert pair_features(*pair, PAPER) == {
        "verbs": {
            "verbs.pairs_in_one_class": 1,
            "arg1.verb_phrase_length": 1,
            "arg1.first_verb=VBD": 1,
            "arg2.verb_phrase_length": 5,
            "arg2.first_verb=MD": 1,
        },
        "polarity": {
            "arg1.polarity=positive": 1,
            "arg2.polarity=negative": 2,
            "polarity=positive*negative": 2,
        },
        "modality": {"arg2.modality=can": 1},
    }
