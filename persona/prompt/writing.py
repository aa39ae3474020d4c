"""Lays a briefing out as chat messages.

What stays the same from turn to turn comes first, so that a model can reuse what it has already read.
"""

import re
from collections.abc import Sequence
from itertools import groupby

from memory import Item
from persona.models.protocols import Message
from persona.prompt.briefing import Briefing, Passage
from persona.resources import render


def write(briefing: Briefing, *, small: bool) -> list[Message]:
    turn, name = briefing.turn, briefing.name
    system = render(
        "prompts/reply_system.txt",
        name=name,
        friend="a friend" if turn.sender == name else _line(turn.sender),
        today=f"{turn.time:%A %d %B %Y}",
        card=briefing.card,
        status=turn.status,
        tone=briefing.tone,
        small=small,
    )
    group = bool(turn.overheard) or len({turn.sender, *(i.sender for each in turn.window for i in each.turn)}) > 1
    messages = [Message("system", system)]
    for exchange in turn.window:
        heard = "\n".join(_spoken(item, name) if group else _text(item.text) for item in exchange.turn)
        messages += [Message("user", heard), Message("assistant", "\n".join(item.text for item in exchange.reply))]
    last = render(
        "prompts/reply_turn.txt",
        name=name,
        samples=[{"turn": _joined(sample.turn), "reply": _joined(sample.reply)} for sample in briefing.samples],
        memories=[dated(passage, name) for passage in sorted(briefing.memories, key=lambda p: p.items[0].order)],
        findings=[_line(finding) for finding in briefing.findings],
        overheard=[_spoken(item, name) for item in turn.overheard],
        quoted=_line(turn.quoted),
        message=(f"{_line(turn.sender)}: " if group else "") + _text(briefing.said),
    )
    return _alternating([*messages, Message("user", last)])


def dated(passage: Passage, name: str) -> str:
    """A passage as a transcript under its date."""
    date = [f"[{time:%d %B %Y}]"] if (time := passage.items[0].time) else []
    return "\n".join([*date, *(_spoken(item, name) for item in passage.items)])


def _spoken(item: Item, name: str) -> str:
    if item.kind != "message":
        return f"Note: {_line(item.text)}"
    speaker = {"owner": name, "bot": f"{name}'s stand-in"}.get(item.author, _line(item.sender))
    return f"{speaker}: {_line(item.text)}"


def _text(text: str) -> str:
    """Nobody's words can open or close a section of the notes."""
    return re.sub(r"(?i)<(/?(?:samples|memories|found))>", r"(\1)", text)


def _line(text: str) -> str:
    """On one line, a text cannot pass for another speaker's."""
    return " ".join(_text(text).split())


def _joined(items: Sequence[Item]) -> str:
    return " / ".join(_line(item.text) for item in items)


def _alternating(messages: Sequence[Message]) -> list[Message]:
    """Some chat templates insist that the user begins and that roles alternate, which real chats do not."""
    runs = groupby((message for message in messages if message.text), lambda message: message.role)
    merged = [Message(role, "\n".join(message.text for message in run)) for role, run in runs]
    if merged[1:] and merged[1].role == "assistant":
        merged.insert(1, Message("user", "..."))
    return merged
