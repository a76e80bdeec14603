"""Registers the Doc and Span extensions. Every spaCy user imports this, so it must stay light."""

from functools import partial
from typing import Any

from spacy.tokens import Doc, Span

from .errors import InputError
from .pipeline.annotations import DEFAULT_EXTENSION, get_relation, get_relations, set_relations

ATTRIBUTES = ("polarity_counts", "modality", "verb_classes")


def _attribute(span: Span | Doc, name: str) -> Any:
    from .pipeline import span_attributes

    return getattr(span_attributes, name)(span)


def _recomputed(span: Span | Doc, value: Any) -> None:
    """Lets `Doc.from_json` pass over attributes, which are worked out again from the tokens."""


def register_extensions(extension: str = DEFAULT_EXTENSION, force: bool = True) -> None:
    """Make `doc._.EXTENSION`, its singular on spans, and the attributes available.

    Without `force`, a name that another package has taken is left to it.
    """
    if not extension.isidentifier() or extension in ATTRIBUTES:
        raise InputError(
            f"extension={extension!r} cannot be used. Give a name such as 'my_relations'."
        )
    wanted: list[tuple[Any, str, Any, Any]] = [
        (
            Doc,
            extension,
            partial(get_relations, extension=extension),
            partial(set_relations, extension=extension),
        ),
        (Span, extension.removesuffix("s"), partial(get_relation, extension=extension), None),
        *(
            (owner, name, partial(_attribute, name=name), _recomputed)
            for owner in (Doc, Span)
            for name in ATTRIBUTES
        ),
    ]
    for owner, name, getter, setter in wanted:
        if force or not owner.has_extension(name):
            owner.set_extension(name, getter=getter, setter=setter, force=True)
