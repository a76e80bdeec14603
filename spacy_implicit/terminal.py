"""Users' text, made safe to show on a terminal."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """One line with no control characters, which could command the terminal."""
    return _CONTROL.sub("\ufffd", " ".join(text.split()))
