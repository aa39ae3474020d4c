"""Lays a briefing out as chat messages.

What stays the same from turn to turn comes first, so that a model can reuse what it has already read.
"""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from itertools import groupby

from emoji import replace_emoji

from memory import Item
from persona.models.protocols import Message
from persona.prompt.briefing import Briefing, Passage
from persona.resources import read, render

SMALL_WINDOW = 4
"""Shown more exchanges, the embedded model answers an old one. Questions are still answered from the whole window."""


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
    samples = [(_joined(sample.turn), _joined(sample.reply)) for sample in briefing.samples]
    # A small model recites notes and tags, so it is shown its samples as earlier turns of the chat.
    pairs = [*_examples(), *reversed(samples)] if small else []
    for exchange in turn.window[-SMALL_WINDOW:] if small else turn.window:
        heard = "\n".join(_spoken(item, name) if group else _text(item.text) for item in exchange.turn)
        pairs.append((heard, _unstyled(exchange.reply) if small else "\n".join(item.text for item in exchange.reply)))
    for heard, answered in pairs:
        messages += [Message("user", heard), Message("assistant", answered)]
    memories = sorted(briefing.memories, key=lambda passage: passage.best.order)
    last = render(
        "prompts/reply_turn_small.txt" if small else "prompts/reply_turn.txt",
        name=name,
        samples=samples,
        memories=[_recollection(passage.best) if small else dated(passage, name) for passage in memories],
        findings=[_line(finding) for finding in briefing.findings],
        overheard=[_spoken(item, name) for item in turn.overheard],
        quoted=_line(turn.quoted),
        message=(f"{_line(turn.sender)}: " if group else "") + _text(briefing.said),
    )
    return _alternating([*messages, Message("user", last)])


@cache
def _examples() -> list[tuple[str, str]]:
    return [(heard, answer) for heard, answer in tomllib.loads(read("prompts/reply_examples.toml"))["examples"]]


def _recollection(item: Item) -> dict[str, str]:
    who = "You" if item.author == "owner" else _line(item.sender) if item.kind == "message" else "A note"
    return {"who": who, "date": f"{item.time:%d %B %Y}" if item.time else "", "text": _line(item.text)}


def dated(passage: Passage, name: str) -> str:
    """A passage as a transcript under its date."""
    time = passage.items[0].time
    return (f"[{time:%d %B %Y}]\n" if time else "") + transcript(passage, name)


def transcript(passage: Passage, name: str) -> str:
    return "\n".join(_spoken(item, name) for item in passage.items)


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
    """A burst of texts as one, with a stop where a bubble ended without any."""
    texts = [_line(item.text) for item in items]
    return " ".join([*(text + "." * text[-1:].isalnum() for text in texts[:-1]), *texts[-1:]])


def _unstyled(bubbles: Sequence[Item]) -> str:
    """Roughly the draft again. Fed its own styled replies, a small model piles up "lol"s and loses its full stops."""
    bare = [re.sub(r"(?i)\b(lol|lmao|(ha){2,})\b\W*", "", replace_emoji(item.text)).strip() for item in bubbles]
    prose = " ".join(text[0].upper() + text[1:] + "." * text[-1].isalnum() for text in bare if text)
    return _line(prose) or _joined(bubbles)


def _alternating(messages: Sequence[Message]) -> list[Message]:
    """Some chat templates insist that the user begins and that roles alternate, which real chats do not."""
    runs = groupby((message for message in messages if message.text), lambda message: message.role)
    merged = [Message(role, "\n".join(message.text for message in run)) for role, run in runs]
    if merged[1:] and merged[1].role == "assistant":
        merged.insert(1, Message("user", "..."))
    return merged
