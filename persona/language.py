"""Tells which language a conversation is in."""

from collections.abc import Iterable

ENOUGH_LETTERS = 40


def language_of(texts: Iterable[str]) -> str | None:
    """An ISO 639-1 code, or None where there is too little text to tell."""
    import py3langid

    text = " ".join(texts)[-20_000:].lower()
    if sum(len(letter.encode()) for letter in text if letter.isalpha()) < ENOUGH_LETTERS:
        return None
    return str(py3langid.classify(text)[0])
