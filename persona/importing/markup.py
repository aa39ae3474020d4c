"""Text that several apps write in the same way."""

import re

_QUOTED_LINES = re.compile(r"^>>> (?s:.*)|^> .*\n*|^>$\n*", re.MULTILINE)
_TAPBACK = re.compile(
    r"(?:Liked|Loved|Disliked|Laughed at|Emphasi[sz]ed|Questioned|Reacted \S+ to|Removed an? [\w ]{3,20} from) "
    r"(?:“.*”|an? (?:image|movie|attachment))|\u200a?\u200b?[^\w\s]{1,8}\u200b? to “.*”\u200a?",
    re.DOTALL,
)


def without_blank_end(text: str) -> str:
    """Blank lines after a message belong to the file."""
    end = text.find("\n", len(text.rstrip()))
    return text if end < 0 else text[:end]


def without_quotes(text: str) -> str:
    """Lines that start with `> ` are someone else's words."""
    if ">" not in text or (own := _QUOTED_LINES.sub("", text)) == text:
        return text
    return own.strip("\n")


def is_tapback(text: str) -> bool:
    """A reaction that reached a phone as a text message."""
    return bool(_TAPBACK.fullmatch(text))
