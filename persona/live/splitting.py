"""Cuts text to fit a platform's limit."""

import re

import regex

_URL = re.compile(r"https?://\S+")
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"\n", r"[.!?…]\s|[。！？]", r"\s")]


def split(text: str, limit: int) -> list[str]:
    """Pieces of at most `limit` UTF-16 units. A URL is cut only if it is longer than a whole message."""
    pieces = []
    while text := text.strip():
        fitting = text[:limit].encode("utf-16-le", "replace")[: 2 * limit].decode("utf-16-le", "ignore")
        cut = len(text) if len(fitting) == len(text) else _best_cut(text, len(fitting))
        pieces.append(fitting[:cut].rstrip())
        text = text[cut:]
    return pieces


def _best_cut(text: str, most: int) -> int:
    head = text[: most + 1]
    urls = [url.span() for url in _URL.finditer(text, 0, most + len("https://_"))]
    for pattern in _BREAKS:
        cuts = [min(found.end(), most) for found in pattern.finditer(head, most // 2)]
        if cuts := [cut for cut in cuts if not any(start < cut < end for start, end in urls)]:
            return cuts[-1]
    before_url = next((start for start, end in urls if 0 < start < most < end), 0)
    return before_url or max(letter.start() for letter in regex.finditer(r"\X", head)) or most
