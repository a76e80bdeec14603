"""How the small encoder sees an argument. Training and inference both go through here."""

from collections.abc import Sequence

from tokenizers import Tokenizer

MAX_TOKENS = 64
# More than enough characters for MAX_TOKENS pieces, so a huge sentence costs no more than that.
_MAX_CHARS = 20 * MAX_TOKENS

Ids = tuple[int, ...]


class Wordpieces:
    def __init__(self, definition: str) -> None:
        self.tokenizer = Tokenizer.from_str(definition)
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        # A "[SEP]" in a user's text is text.
        self.tokenizer.encode_special_tokens = True

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[Ids, Ids]]:
        """Each argument's ids between its two markers, cut at the far end from the gap."""
        ends = [(arg1[-_MAX_CHARS:], arg2[:_MAX_CHARS]) for arg1, arg2 in pairs]
        ids = {text: self.tokenizer.encode(text).ids for text in {t for pair in ends for t in pair}}
        return [
            (
                (ids[one][0], *ids[one][1:][1 - MAX_TOKENS :]),
                (*ids[two][:-1][: MAX_TOKENS - 1], ids[two][-1]),
            )
            for one, two in ends
        ]
