"""Tells a question that needs a memory from one that does not."""

import re

from persona.check.phrases import matches, sentences


def asks(sentence: str) -> bool:
    return bool(re.search(r"[?？]", sentence)) or matches("question", sentence)


def about_life(text: str) -> str:
    """The last question in `text` that takes knowledge to answer, or nothing."""
    parts = sentences(re.sub(r"https?://\S+", "", text)[-1000:])
    return next((part for part in reversed(parts) if asks(part) and not matches("small_talk", part)), "")
