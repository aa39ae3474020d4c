"""Finds the questions in a message."""

import re

from persona.text.phrases import matches, sentences


def asks(sentence: str) -> bool:
    return bool(re.search(r"[?？؟]", sentence)) or matches("question", sentence)


def open_questions(text: str, *, has_context: bool = False) -> list[str]:
    """The questions in `text` but for plain small talk. A bare "why?" counts if there is something before it."""
    parts = sentences(re.sub(r"https?://\S+", "", text)[-1000:])
    leans = has_context or len(parts) > 1

    def is_open(part: str) -> bool:
        return leans if matches("follow_up", part) else asks(part) and not matches("small_talk", part)

    return list(filter(is_open, parts))
