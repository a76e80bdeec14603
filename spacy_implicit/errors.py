"""Exceptions that a user can act on. Each message names the cause and the fix."""

import importlib
from types import ModuleType


class ImplicitError(ValueError):
    """Base class. The command line prints these as one line, without a traceback."""


class InputError(ImplicitError):
    """A file, text or option cannot be used as given."""


class CorpusError(ImplicitError):
    """An annotated corpus is malformed, or holds too little to learn from."""


class ModelError(ImplicitError):
    """A model is missing, damaged, too new, or does not fit the pipeline."""


class NotEnglishWarning(UserWarning):
    """A document was left without relations because it is not English."""


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say which extra provides it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImplicitError(
            f"{purpose} needs {module}, which is not installed. Install the '{extra}' extra: "
            f'pip install ".[{extra}]" in a clone of spacy-implicit.'
        ) from error
