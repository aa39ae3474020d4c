"""Tells a question that needs a memory from one that does not."""

import re

from persona.check.phrases import matches, sentences


def about_life(text: str) -> str:
    """The last question in `text` that takes knowledge to answer, or nothing."""
    for sentence in reversed(sentences(text[-1000:])):
        asks = re.search(r"[?？]\W*$", sentence) or matches("question", sentence)
        if asks and not matches("small_talk", sentence):
            return sentence
    return ""
