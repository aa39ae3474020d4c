"""The one-line notes that stand for what cannot be typed."""

import re
from collections.abc import Sequence

# Control characters, invisible ones that reorder or hide text, and the markers of chat templates.
_NOT_TEXT = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]|<\|\w*\|>"
)


class Unreadable(Exception):
    """A link or a file cannot be turned into text. The reason is for `/why`."""


def line(text: str, limit: int) -> str:
    """Someone else's text as a single short line that cannot close the note around it."""
    text = " ".join(_NOT_TEXT.sub(" ", text).translate(str.maketrans('[]"', "()'")).split())
    if len(text) <= limit:
        return text
    return re.sub(r" \S{0,20}$", "", text[:limit]) + "…"


def would_not_open(kind: str) -> str:
    return f"[a {kind} that would not open]"


def not_opened(kind: str) -> str:
    return f"[a {kind} that was not opened]"


def unseen(note: str) -> bool:
    """The note stands for something whose content is unknown."""
    return note.startswith("[a ")


def own_words(text: str, notes: Sequence[str]) -> str:
    """What the sender typed, said aloud or showed in a picture, without what the pages that they link to say."""
    shown = [note for note in notes if not unseen(note) and not note.startswith("[link")]
    return "\n".join(filter(None, [text, *(words for note in shown for words in re.findall(r'"(.*?)"', note))]))
