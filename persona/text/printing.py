"""Makes other people's text safe to print."""

import re


def printable(text: str) -> str:
    """Without the control characters that would let a message command the terminal, or reorder what it shows."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", "", text)
