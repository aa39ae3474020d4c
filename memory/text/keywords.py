"""What counts as a word for FTS5, in stored text and in a query."""

import re
from functools import cache
from importlib.resources import files
from itertools import pairwise

MOST_TERMS = 16

# Changing either class changes the store's format: FTS5 deletes a text by being told its words again.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff"
_SPECIAL = re.compile(f"[{_UNSPACED}{_EMOJI}]")
_WORD = re.compile(f"([{_UNSPACED}]+)|([{_EMOJI}]|[^\\W_{_UNSPACED}]+)")


def searchable(text: str) -> str:
    """Makes a word of each emoji, and of each character of a script that is written without spaces."""
    return text if text.isascii() else _SPECIAL.sub(lambda found: f" u{ord(found[0]):x}x ", text)


def terms(query: str) -> list[str]:
    """The query's telling words, and pairs of unspaced characters. If it has none, all its words."""
    words: list[str] = []
    for unspaced, word in _WORD.findall(query.lower()):
        words += [word] if word else ["".join(pair) for pair in pairwise(unspaced)] or [unspaced]
    return list(dict.fromkeys([word for word in words if word not in stopwords()] or words))


def phrase(term: str) -> str:
    """The FTS5 query for one of `terms`. In quotes, nothing is an operator."""
    return f'"{searchable(term)}"'


@cache
def stopwords() -> frozenset[str]:
    text = files("persona_data").joinpath("words/recall-stopwords.txt").read_text(encoding="utf-8")
    return frozenset(text.partition("\n")[2].split())
