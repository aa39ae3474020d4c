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


def spoken(text: str, notes: Sequence[str]) -> str:
    """What the sender typed or said aloud, without what their links and pictures say."""
    heard = [found[1] for note in notes if (found := re.match(r'\[voice note: "(.*)"', note))]
    return "\n".join(filter(None, [text, *heard]))
