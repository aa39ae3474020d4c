"""Tells which language a conversation is in."""

import re
from collections.abc import Iterable

ENOUGH_LETTERS = 40
MISTAKEN_FOR = {"pcm": "en", "ext": "es", "an": "es"}
"""Casual English passes for Nigerian Pidgin, and casual Spanish for Extremaduran or Aragonese."""
_NO_LANGUAGE = re.compile(r"(?:https?://|www\.)\S+|\b\w?(?:[hj][aei]){2,}\w*|(\w)\1{2,}")
"""Links, laughter and drawn-out letters."""


def language_of(texts: Iterable[str]) -> str | None:
    """An ISO 639-1 code, or None where there is too little text to tell."""
    import py3langid

    text = _NO_LANGUAGE.sub(r"\1", " ".join(texts)[-20_000:].lower())
    if sum(len(letter.encode()) for letter in text if letter.isalpha()) < ENOUGH_LETTERS:
        return None
    language = str(py3langid.classify(text)[0])
    return MISTAKEN_FOR.get(language, language)
