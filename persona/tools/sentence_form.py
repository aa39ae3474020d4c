"""What a sentence's form says about it. An embedding hears the topic, and would look up "I loved Rome"."""

import re
from functools import cache

from persona.resources import lines

ORDER = re.compile(
    r"^(?:google|search(?: the web| online)? for|search the web|look (?:up|online for)) "
    r"(?!(?:is|was|has|says|said|just|maps?|it|at)\b)",
    re.IGNORECASE,
)
"""An order to look something up, whatever the topic."""


@cache
def _any_of(name: str) -> str:
    return rf"\b(?:{'|'.join(lines(f'tools/{name}.txt'))})\b"


def without_courtesies(sentence: str) -> str:
    """Without "hey, could you" and "for me please", which say nothing of what is asked."""
    bare = re.sub(rf"{_any_of('courtesies')}[,!]*", " ", sentence.replace("’", "'"), flags=re.IGNORECASE)
    return " ".join(bare.split())


def is_request(sentence: str) -> bool:
    """It has a question mark, or one of its clauses opens as a question or an order does."""
    opening = rf"(?:^|[,:;.]|\bbut\b| - )\W*(?:{_any_of('fillers')}\W+)*(?:{_any_of('openers')})"
    return bool(re.search(r"[?？؟¿]", sentence) or re.search(opening, sentence.lower().replace("’", "'")))


def is_personal(sentence: str) -> bool:
    """It is about the people in the chat or leans on what was said before, so the web cannot answer it."""
    # "US" and "IT" are not "us" and "it".
    bare = re.sub(r"\b(?:US|IT)\b", "", without_courtesies(sentence))
    return bool(re.search(_any_of("personal"), bare.lower()))
