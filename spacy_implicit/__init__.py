"""Tells how each sentence relates to the one before. Add "implicit_relation" to a pipeline."""

import importlib
from typing import TYPE_CHECKING, Any

from .errors import ImplicitError, NotEnglishWarning
from .extensions import register_extensions
from .pipeline.annotations import Relation

if TYPE_CHECKING:
    from .batch.api import label_texts, summarize_texts
    from .learning.aso import ASOClassifier
    from .reports.explanation import explain_pair as explain
    from .reports.page import render

__version__ = "0.2.0"
__all__ = [
    "ASOClassifier",
    "ImplicitError",
    "NotEnglishWarning",
    "Relation",
    "explain",
    "label_texts",
    "register_extensions",
    "render",
    "summarize_texts",
]

# Every spaCy user imports this package, so what is slow to import waits until it is asked for.
_LAZY = {
    "ASOClassifier": ("learning.aso", "ASOClassifier"),
    "explain": ("reports.explanation", "explain_pair"),
    "label_texts": ("batch.api", "label_texts"),
    "render": ("reports.page", "render"),
    "summarize_texts": ("batch.api", "summarize_texts"),
}

register_extensions(force=False)


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module, attribute = _LAZY[name]
    return getattr(importlib.import_module(f".{module}", __name__), attribute)
