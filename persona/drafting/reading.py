"""How the embedded model answers a question: from one passage, in that passage's words, or not at all.

Asked to do so itself, a small chat model mixes up who said what and says "I don't know" at random.
So its reader is asked, one passage at a time.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from memory.recency import about_the_present
from persona.check.grounding import new_words
from persona.check.phrases import sentences
from persona.drafting.rewording import SECOND_PERSON, reworded
from persona.models.protocols import Reader
from persona.prompt import Briefing, Passage
from persona.prompt.writing import dated, transcript
from persona.turn import Step, Trace

READINGS = 3
NEEDED = {0.2: 0.985, 0.3: 0.93, 0.4: 0.8, 0.45: 0.65}
"""By a passage's closeness to the question, the reader's confidence that it takes to answer from it."""
AS_CLOSE = 0.1
LONGEST_QUOTE = 160

_WHEN = re.compile(r"\b(when|what (date|year|month)|how long ago)\b", re.I)
_ITS_DAY = re.compile(r"\b(today|tonight|tomorrow|yesterday|rn|right now|ago|(last|next|this) \w+)\b", re.I)
_ONESELF = {"i", "im", "ive", "my", "mine"}


async def answer(briefing: Briefing, reader: Reader, trace: Trace) -> str | None:
    """The answer in the closest passage that has one, or in a newer one as close. None if nothing can be read."""
    question = reworded(briefing)
    text, source = "", None
    for passage in briefing.memories[:READINGS]:
        if source and not _supersedes(passage, source, briefing.question):
            continue
        # Shown a date that it was not asked for, the reader may take its numbers for the answer.
        shown = (dated if _WHEN.search(question) else transcript)(_with_stops(passage), briefing.name)
        needed = float(np.interp(0 if source else passage.closeness, list(NEEDED), list(NEEDED.values())))
        if (found := await reader.read(shown, question, needed)) is None:
            return None
        trace.tokens += found.tokens
        trace.memories += passage.items
        trace.steps.append(Step("read", f"{found.text or 'no answer'} ({found.confidence:.0%}; needs {needed:.0%})"))
        if _of_someone_else(found.text, question, passage, briefing.name):
            continue
        if found.text and (worded := _worded(found.text, shown, passage, briefing)):
            text, source = worded, passage
    trace.memories[:] = dict.fromkeys([*(source.items if source else ()), *trace.memories])
    return text


def _of_someone_else(found: str, question: str, passage: Passage, owner: str) -> bool:
    """Asked about the owner, the reader has taken what another person said of themselves."""
    theirs: list[str] = []
    rest: list[str] = []
    for item in passage.items:
        other = item.kind == "message" and item.author != "owner" and not _words(item.sender) & _words(question)
        for part in sentences(item.text):
            (theirs if other and _words(part) & _ONESELF and not SECOND_PERSON.search(part) else rest).append(part)
    return owner in question and any(not new_words(word, theirs) for word in new_words(found, rest))


def _supersedes(passage: Passage, source: Passage, question: str) -> bool:
    newer = bool(source.best.ref) and passage.best.order > source.best.order
    return newer and about_the_present(question) and passage.closeness > source.closeness - AS_CLOSE


def _with_stops(passage: Passage) -> Passage:
    """The reader does not see line ends."""
    return replace(passage, items=[replace(i, text=i.text + "." * i.text[-1:].isalnum()) for i in passage.items])


def _worded(found: str, shown: str, passage: Passage, briefing: Briefing) -> str:
    """The reader's words if the passage has them and the owner could say them, else the owner's most alike."""
    when, now = passage.best.time, briefing.turn.time
    stale = when is not None and when.date() != now.date()
    if when and stale and _WHEN.search(briefing.question) and _ITS_DAY.search(found):
        return f"Around {when.day} {when:%B %Y}."
    outsiders = {"he", "she", "his", "her", "him"} - _words(shown) | _words(briefing.name)
    if new_words(found, [shown]) or _words(found) & outsiders:
        own = [part for item in passage.items if item.author == "owner" for part in sentences(item.text)]
        found = _most_alike(found, [p for p in own if len(p) <= LONGEST_QUOTE and not (stale and _ITS_DAY.search(p))])
    elif any(item.author == "owner" and f"my {found}".lower() in item.text.lower() for item in passage.items):
        found = f"my {found}"
    return found[:1].upper() + found[1:] + "." * found.rpartition(" ")[2].isalpha()


def _most_alike(found: str, own: Sequence[str]) -> str:
    shared = {part: len(new_words(found, [])) - len(new_words(found, [part])) for part in own}
    return max((part for part in own if shared[part]), key=shared.__getitem__, default="")


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
