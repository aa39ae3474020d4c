"""Turns "I love figs" into "Wren loves figs": the one job in reflection that the embedded model is trusted with."""

import re

from persona.models.protocols import Message, Model, Request
from persona.reasoning.asking import instruction
from persona.reasoning.support import says_the_same
from persona.resources import lines

STAND_IN = "Tom"
"""A fixed name keeps the prompt's start cacheable, and "he" and "his" can be replaced where "her" is ambiguous."""
TOKENS = 48
_PRONOUNS = {
    "he is": "they are",
    "he was": "they were",
    "he has": "they have",
    "he does": "they do",
    "his": "their",
    "him": "them",
    "himself": "themselves",
}


async def restate(model: Model, clause: str, name: str) -> str | None:
    """A first-person clause as a sentence about `name`, or None if the model changed what it says."""
    messages = [Message("system", instruction("restate", name=STAND_IN))]
    for example in lines("reasoning/restatements.txt"):
        said, restated = example.split(" | ")
        messages += [Message("user", said), Message("assistant", restated)]
    start = f"{STAND_IN}'s" if clause.lower().startswith("my ") else STAND_IN
    request = Request([*messages, Message("user", clause)], TOKENS, temperature=0, stop=["\n"], start=start)
    answer = (await model.complete(request)).text.strip()
    rest = answer.removeprefix(STAND_IN).rstrip(".! ")
    if (
        not answer.startswith(start)
        or re.search(r"(?i)\b(?:i|my|me|she|her)\b", rest)
        or not says_the_same(rest, clause)
    ):
        return None
    # Nobody's gender is known, and a fact must not guess it.
    neutral = re.sub(rf"\b(?:{'|'.join(_PRONOUNS)}|he)\b", lambda match: _PRONOUNS.get(match[0], name), rest)
    return f"{name}{neutral}."
