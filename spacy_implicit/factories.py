"""The entry points. Every `Language()` imports this, so the real work is imported on use."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from spacy.util import registry

from .pipeline.annotations import DEFAULT_EXTENSION


@registry.scorers("spacy_implicit.relation_scorer.v1")
def make_relation_scorer() -> Callable[..., dict[str, Any]]:
    from .reports.scorer import score_relations

    return score_relations


@Language.factory(
    "implicit_relation",
    default_config={
        "model": "fast",
        "within_paragraphs": False,
        "threads": None,
        "extension": DEFAULT_EXTENSION,
        "scorer": {"@scorers": "spacy_implicit.relation_scorer.v1"},
    },
    assigns=[f"doc._.{DEFAULT_EXTENSION}"],
    default_score_weights={
        "relation_macro_f": 1.0,
        "relation_acc": 0.0,
        "relation_level2_acc": 0.0,
        "relation_kind_acc": 0.0,
        "relation_per_type": None,
    },
)
def make_implicit_relation(
    nlp: Language,
    name: str,
    model: str,
    within_paragraphs: bool,
    threads: int | None,
    extension: str,
    scorer: Callable[..., dict[str, Any]] | None,
) -> Any:
    from .components import ImplicitRelation

    return ImplicitRelation(nlp, name, model, within_paragraphs, threads, extension, scorer)


@Language.factory("discourse_attributes", default_config={"polarity_lexicon": None})
def make_discourse_attributes(nlp: Language, name: str, polarity_lexicon: str | None) -> Any:
    from .components import DiscourseAttributes

    return DiscourseAttributes(nlp, name, polarity_lexicon)
