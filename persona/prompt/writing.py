"""Lays a briefing out as chat messages.

What stays the same from turn to turn comes first, so that a model can reuse what it has already read.
"""

from collections.abc import Sequence

from memory import Item
from persona.models.protocols import Message
from persona.prompt.briefing import Briefing
from persona.resources import render


def write(briefing: Briefing, *, small: bool) -> list[Message]:
    turn, name = briefing.turn, briefing.name
    system = render(
        "prompts/reply_system.txt", name=name, friend=turn.sender if turn.sender != name else "a friend",
        today=f"{turn.time:%A %d %B %Y}", card=briefing.card, status=turn.status, tone=briefing.tone, small=small,
    )  # fmt: skip
    messages = [Message("system", system)]
    for exchange in turn.window:
        messages += [Message("user", _joined(exchange.turn)), Message("assistant", _joined(exchange.reply))]
    last = render(
        "prompts/reply_turn.txt",
        name=name,
        samples=[{"turn": _joined(s.turn), "reply": _joined(s.reply)} for s in briefing.samples],
        memories=[
            {
                "date": f"{m.best.time:%d %B %Y}" if m.best.time else "undated",
                "lines": [f"{i.sender}: {i.text}" for i in m.items],
            }
            for m in briefing.memories
        ],
        findings=briefing.findings,
        message="\n".join([turn.text, *briefing.perceived]),
    )
    return [*messages, Message("user", last)]


def _joined(items: Sequence[Item]) -> str:
    return "\n".join(item.text for item in items)
