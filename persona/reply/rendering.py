"""Lays a briefing out, as a transcript to continue or as chat messages. Both hold the same material.

What stays the same from turn to turn comes first, so that a model can reuse what it has already read.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby

from babel import Locale

from memory import Exchange, Item
from memory.text.dates import dated_phrases
from persona.models.protocols import Message
from persona.reply.briefing import Briefing, Passage, items_of
from persona.resources import render
from persona.turn import unstored


def transcript(briefing: Briefing) -> list[Message]:
    """The chat as "Name: text" lines, and then the turn's notes. Without those, it is what can be read ahead."""
    turn = briefing.turn
    card, status = one_line(briefing.card), one_line(turn.status)
    system = render("prompts/transcript.txt", name=one_line(briefing.name), card=card, status=status)
    lines: list[str] = []
    conversation = [*turn.window, Exchange([*turn.overheard, unstored("", "contact", "", turn.time)], [])]
    if briefing.is_another_chat:
        lines += [*_dated_lines(briefing, briefing.earlier), "", "[A chat with someone else]"]
    else:
        conversation[:0] = briefing.earlier
    lines += _dated_lines(briefing, conversation)
    lines += [f"{one_line(briefing.friend)}: {one_line(line)}" for line in briefing.said.split("\n") if line.strip()]
    lines.append(render("prompts/transcript_notes.txt", **_notes(briefing)))
    return [Message("system", system), Message("user", "\n".join(lines).strip())]


def next_line(briefing: Briefing, written: Sequence[str]) -> str:
    """How the model's answer to the transcript starts: the owner's messages so far, and the label of the next."""
    name = one_line(briefing.name)
    return "\n".join([*(f"{name}: {one_line(text)}" for text in written), f"{name}:"])


def chat(briefing: Briefing) -> list[Message]:
    turn = briefing.turn
    system = render(
        "prompts/reply_system.txt",
        name=briefing.name,
        friend=one_line(briefing.friend),
        today=f"{turn.time:%A} {day(turn.time)}",
        card=briefing.card,
        status=turn.status,
        tone=briefing.tone,
        since=next((day(item.time) for item in items_of(briefing.earlier) if item.time), ""),
        earlier=[f"{speaker}: {one_line(item.text)}" for speaker, item in speakers(briefing, briefing.earlier)],
    )
    group = bool(turn.overheard) or len({turn.sender, *(i.sender for each in turn.window for i in each.turn)}) > 1
    messages = [Message("system", system)]
    for exchange in turn.window:
        heard = (
            f"{one_line(item.sender)}: {one_line(item.text)}" if group else _text(item.text) for item in exchange.turn
        )
        answered = (item.text for item in exchange.reply)
        messages += [Message("user", "\n".join(heard)), Message("assistant", "\n".join(answered))]
    last = render(
        "prompts/reply_turn.txt",
        overheard=[f"{one_line(item.sender)}: {one_line(item.text)}" for item in turn.overheard],
        message=(f"{one_line(turn.sender)}: " if group else "") + _text(briefing.said),
        plan=briefing.plan,
        **_notes(briefing),
    )
    return _alternating([*messages, Message("user", last)])


def speakers(briefing: Briefing, exchanges: Sequence[Exchange], owner: str = "") -> Iterator[tuple[str, Item]]:
    """Each message with what its speaker is called. Nobody else appears under the `owner`'s name."""
    owner = one_line(owner or briefing.name)
    for exchange in exchanges:
        for item in exchange.turn:
            is_namesake = one_line(item.sender).casefold() in (owner.casefold(), briefing.name.casefold())
            yield "Friend" if is_namesake else one_line(item.sender), item
        yield from ((owner, item) for item in exchange.reply)


def day(time: datetime) -> str:
    return f"{time.day} {time:%b %Y}"


def with_dates(text: str, time: datetime | None) -> str:
    """With the day that each "yesterday" or "next week" meant when it was written: models reckon dates badly."""
    return dated_phrases(text, time) if time else text


def one_line(text: str) -> str:
    """On one line, a text cannot pass for another speaker's."""
    return " ".join(_text(text).split())


def _text(text: str) -> str:
    """Nobody's words can open or close the notes."""
    return re.sub(r"(?i)<(/?notes)>", r"(\1)", text)


def _dated_lines(briefing: Briefing, exchanges: Sequence[Exchange]) -> Iterator[str]:
    """With a heading for each new day, so that an old one is not taken for today."""
    today = None
    for speaker, item in speakers(briefing, exchanges):
        if item.time and item.time.date() != today:
            today = item.time.date()
            yield f"\n[{item.time:%A} {day(item.time)}]"
        if item.text:
            yield f"{speaker}: {one_line(item.text)}"


def _notes(briefing: Briefing) -> dict[str, object]:
    plan = briefing.plan
    return {
        "name": one_line(briefing.name),
        "quoted": one_line(briefing.turn.quoted),
        "memories": [_recollection(passage, briefing.name) for passage in briefing.memories],
        "samples": [(_joined(sample.turn), _joined(sample.reply)) for sample in briefing.samples],
        "answer": one_line(" ".join([*briefing.findings, briefing.answer])),
        "is_common_knowledge": briefing.is_common_knowledge and not briefing.perceived,
        "language": Locale("en").languages.get(plan.language or "", "") if plan.switches_language else "",
    }


def _recollection(passage: Passage, name: str) -> str:
    item = passage.best
    source = name if item.author == "owner" else item.sender if item.kind == "message" else "A note"
    when = f" on {day(item.time)}" if item.time else ""
    return f'{one_line(source)} said{when}: "{with_dates(one_line(item.text), item.time)}"'


def _joined(items: Sequence[Item]) -> str:
    return " / ".join(one_line(item.text) for item in items)


def _alternating(messages: Sequence[Message]) -> list[Message]:
    """Some chat templates insist that the user begins and that roles alternate, which real chats do not."""
    runs = groupby((message for message in messages if message.text), lambda message: message.role)
    merged = [Message(role, "\n".join(message.text for message in run)) for role, run in runs]
    if merged[1:] and merged[1].role == "assistant":
        merged.insert(1, Message("user", "..."))
    return merged
