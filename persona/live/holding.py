"""Shows the owner the replies that wait for them, and carries out Send, Edit and Discard."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from memory import Author
from memory.doors import Door
from memory.held import Draft, Held
from persona.errors import PersonaError
from persona.guards import Kind
from persona.live import business
from persona.live.channel import Button, Refused
from persona.live.desk import Desk
from persona.live.pacing import Delivery, deliver, pauses_for, report
from persona.live.post import Note
from persona.live.wording import excerpt, transcript

REASONS = {
    "approve": "This chat is on approve.",
    "backlog": "The message is no longer fresh.",
    "money": "Held: it is about money.",
    "meeting": "Held: it is about meeting.",
    "credentials": "Held: it is about a password or a code.",
    "distress": "Held: they may be in distress. Please look at this soon.",
    "human_claim": "Held: the reply claims to be human.",
    "unattended": "The message may have been scheduled, or sent by itself.",
}


def buttons_for(held: Held) -> list[Button]:
    labels = ["Send"] * bool(held.draft.bubbles) + ["Edit", "Discard"]
    return [Button(name, f"{name.lower()}:{held.id}") for name in labels]


def show(desk: Desk, held_id: int) -> None:
    if held := desk.held.get(held_id):
        chat = desk.doors.get(held.draft.chat).chat
        parts = [
            f"{chat.label}\n{REASONS.get(held.reason, held.reason)}",
            transcript(desk.read(held.draft.turn), 1500),
        ]
        if (cause := held.draft.trace.get("cause")) and excerpt(cause, 400) not in parts[1]:
            parts.insert(1, f"Because of: “{excerpt(cause, 400)}”")
        parts += ["\n".join(["Proposed reply:", *held.draft.bubbles])] * bool(held.draft.bubbles)
        desk.post.tell(Note("\n\n".join(parts), chat.platform, buttons_for(held), lambda: desk.held.shown(held_id)))


def waiting_reply(desk: Desk, held_id: int) -> Held:
    held = desk.held.get(held_id)
    if not held or held.state == "sending":
        raise PersonaError("That reply no longer waits: it was sent, discarded, overtaken or erased.")
    return held


def look_at(desk: Desk, held_id: int) -> Held:
    """The owner is acting on this reply. Only one that was held for distress shows that they know of it."""
    held = waiting_reply(desk, held_id)
    if held.reason == Kind.DISTRESS:
        desk.has_looked(held.draft.chat)
    return held


def send(desk: Desk, platform: str, held_id: int, rewritten: str = "") -> None:
    """Send a held reply, or the owner's `rewritten` one in its place. `platform` is where the owner is."""
    with desk.transaction():
        held = look_at(desk, held_id)
        door = desk.doors.get(held.draft.chat)
        draft = replace(held.draft, bubbles=[rewritten], sources=[], trace={}) if rewritten else held.draft
        if business.has_expired(desk, door):
            desk.held.remove(held.id)
            desk.tell(platform, f"Telegram's 24 hours to answer {door.chat.label} have passed. Copy this and send it:")
            desk.tell(platform, "\n".join(draft.bubbles))
        elif door.access != "allowed" or door.chat.platform not in desk.post.online:
            cause = "is not allowed" if door.access != "allowed" else "cannot be reached just now"
            desk.tell(platform, f"{door.chat.label} {cause}, so the reply still waits.", *buttons_for(held))
        else:
            desk.held.mark(held.id, "sending")
            desk.post.spawn(_release(desk, platform, door, held, draft, "owner" if rewritten else "bot"))


def remember(desk: Desk, door: Door, draft: Draft, sent: Sequence[str], author: Author = "bot") -> None:
    """Store the bubbles that went out, with the reasons for them."""
    refs = desk.conversation(door).answered(draft.turn, sent, draft.sources, desk.signature(door), desk.now(), author)
    if refs and draft.trace:
        desk.traces.keep(door.id, refs[0], {**draft.trace, "reply": refs})
    desk.learned |= author == "owner"


def recover(desk: Desk) -> None:
    """After a restart: report what was going out when the process died, and show what the owner has not seen."""
    for number, notice in desk.outbox.all().items():
        desk.dispatch(number, notice)
    cut_off = [held.draft.chat for held in desk.held.all("sending")] + desk.inbox.chats("sending")
    for chat_id in dict.fromkeys(cut_off):
        door = desk.doors.get(chat_id)
        desk.report(
            door,
            f"I was cut off while replying to {door.chat.label}. "
            "The reply may or may not have arrived, so I will not send it again.",
        )
        desk.inbox.mark([message.ref for message in desk.inbox.waiting(chat_id, "sending")], None)
    for held in desk.held.all("sending"):
        desk.held.remove(held.id)
    for held in desk.held.all("new"):
        show(desk, held.id)


async def _release(desk: Desk, platform: str, door: Door, held: Held, draft: Draft, author: Author) -> None:
    def record(delivery: Delivery) -> None:
        with desk.transaction():
            remember(desk, door, draft, delivery.sent, author)
            again = isinstance(delivery.fault, Refused) and not delivery.sent
            if again:
                desk.held.mark(held.id, "shown")
            else:
                desk.held.remove(held.id)
            if delivery.fault:
                report(desk, door, draft, delivery, *(buttons_for(held) if again else ()))
        if not delivery.fault:
            desk.tell(platform, f"Sent to {door.chat.label}." if delivery.sent else "That reply was erased meanwhile.")

    pauses = await asyncio.to_thread(pauses_for, desk, door, draft.bubbles, desk.settings.longest_pause)
    delivery = await deliver(desk, door, draft, pauses, lambda: desk.held.get(held.id) is not None)
    await asyncio.to_thread(record, delivery)
