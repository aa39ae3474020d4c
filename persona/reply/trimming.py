"""Trims from a draft what the owner would never have sent."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from persona.models.protocols import Completion
from persona.text.phrases import asks, matches, plain, sentences

SAME = 0.85
"""Two texts whose letters are this alike are one said twice."""
_STAGE_DIRECTION = r"\*(?:[a-z]+s|sigh)\b[^*\n]{0,30}\*|\((?:laugh|chuckl|sigh|smil|grin|giggl|shrug|paus)\w*\) ?"
_NOT_SPEECH = re.compile(_STAGE_DIRECTION + r"|^\s*(?:[-*•#]+|\d+[.)])\s+|\*\*", re.MULTILINE)
_PROMPT_PARTS = re.compile(
    r"\[[^\]]*(\]|$)|\{.*\}|^\(.*\)$|^\([^)]*\d{4}\)|</?notes|^Write about \d+ words|^The answer, to give"
)


@dataclass(frozen=True)
class Checked:
    text: str
    """Empty if nothing is left."""
    faults: Sequence[str]


def trim(
    draft: Completion,
    names: Sequence[str],
    said: Sequence[str],
    recent: Sequence[str],
    other_fault: Callable[[str], str] = lambda sentence: "",
) -> Checked:
    """`said`, which starts with the turn, must not be echoed, nor `recent` replies repeated.

    `names` are the owner's and then the others'. A sentence with an `other_fault` is dropped too.
    """
    parts = sentences(_own_words(draft.text, names))
    faults = []
    if draft.cut_off and parts and not re.search(r"[.!?…。！？]\W*$", parts[-1]):
        faults.append("cut off")
        parts.pop()
    kept: list[str] = []
    for part in parts:
        if fault := _fault(part, [*said, *kept], recent) or other_fault(part):
            faults.append(fault)
        else:
            kept.append(part)
    # A text's lines are sentences too, and joining them with a space alone would run them together.
    text = "".join(part + (" " if part[-1] in ".!?…" else "\n") for part in kept).strip()
    if any(alike(text, reply) for reply in recent[-1:]) or (
        len(text.split()) > 2 and any(alike(text, r) for r in recent)
    ):
        return Checked("", [*faults, "repeats a recent reply"])
    return Checked(text, faults if parts or faults else ["empty"])


def alike(one: str, other: str) -> bool:
    letters, others = (re.sub(r"\W", "", plain(text)) for text in (one, other))
    return bool(letters) and SequenceMatcher(None, letters, others).ratio() >= SAME


def _own_words(text: str, names: Sequence[str]) -> str:
    """Without a speaker's label, quotation marks, markup, or a next turn that the model wrote for someone else."""
    own = "|".join(map(re.escape, [names[0], names[0].split()[0], "me", "you", "assistant", "reply"]))
    others = "|".join(map(re.escape, [*filter(None, names[1:]), "user", "friend", "them"]))
    text = re.sub(rf"(?im)^\s*(?:{own}):\s*", "", text)
    text = re.split(rf"(?m)^\s*(?i:{others}):|\n[A-Z]\w+: ", text)[0].strip()
    if text[:1] in '"“' and not re.search('["“”]', text[1:-1]):
        text = text.strip('"“”')
    if text.count('"') == 1:
        text = text.strip('"')
    return _NOT_SPEECH.sub("", text)


def _fault(sentence: str, said: Sequence[str], recent: Sequence[str]) -> str:
    if matches("assistant", sentence):
        return "sounds like an assistant"
    if _PROMPT_PARTS.search(sentence):
        return "recites the prompt"
    words = len(sentence.split())
    if words > 3 - asks(sentence) and any(alike(sentence, other) for text in said for other in sentences(text[:2000])):
        return "echoes"
    if words > 3 and any(alike(sentence, other) for reply in recent for other in sentences(reply)):
        return "repeats a recent reply"
    return ""
