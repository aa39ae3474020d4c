"""Makes a turn of the messages that wait in a chat, and tells whether its reply is still wanted."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from memory import Item, View
from memory.doors import Door
from memory.inbox import Waiting
from persona.guards import Kind
from persona.guards.classifier import can_read
from persona.language import language_of
from persona.live import status
from persona.live.channel import Refused
from persona.live.desk import Desk
from persona.live.events import File
from persona.models.protocols import Continuer
from persona.turn import Attachment, Turn

MOST_OVERHEARD = 12
MOST_FILES = 10
PRESSING_SECONDS = 1800
"""For how long someone's next messages may still be about a request that was held."""


@dataclass(frozen=True)
class Job:
    """One sender's waiting messages, and all that their reply is made from."""

    door: Door
    waiting: Sequence[Waiting]
    items: Sequence[Item]
    turn: Turn
    view: View
    texts: Sequence[str]
    """The conversation lately, to tell its language by."""

    @property
    def refs(self) -> list[int]:
        return [message.ref for message in self.waiting]

    @property
    def sender(self) -> str:
        return self.waiting[0].sender


def next_job(desk: Desk, chat_id: int) -> Job | None:
    door = desk.doors.get(chat_id)
    waiting = desk.inbox.waiting(chat_id)
    if barred := [message.ref for message in waiting if not _may_talk(desk, door, message.sender)]:
        desk.inbox.mark(barred, None)
        waiting = [message for message in waiting if message.ref not in barred]
    if not waiting or desk.is_resting(door) or door.chat.platform not in desk.post.online:
        return None
    waiting = [message for message in waiting if message.sender == waiting[0].sender]
    conversation = desk.conversation(door)
    view, window = conversation.view(), conversation.window()
    items = view.get(message.ref for message in waiting)
    if gone := {message.ref for message in waiting} - {item.ref for item in items}:  # Cleared, or just forgotten.
        desk.inbox.mark(gone, None)
        return next_job(desk, chat_id)
    turn = Turn(
        "\n".join(item.text for item in items),
        items[-1].sender,
        items[-1].time or desk.now(),
        window,
        overheard=view.get(desk.inbox.unanswered(chat_id, MOST_OVERHEARD)),
        quoted="\n".join(dict.fromkeys(filter(None, (message.extras.get("quoted") for message in waiting)))),
        forwarded=any(message.extras.get("forwarded") for message in waiting),
        sent_to_bot=not door.via,
        status=status.current(desk),
        waiting=_still_waiting(desk, door, waiting[0]),
    )
    texts = [item.text for item in (*(i for exchange in window for i in exchange.turn), *turn.overheard, *items)]
    return Job(_guarded(desk, door, view, texts), waiting, items, turn, view, texts)


async def read_ahead(desk: Desk, chat_id: int) -> None:
    """While a burst is gathered, and after a reply, have the model read the conversation as far as it has come."""

    def so_far() -> tuple[Turn, View] | None:
        door = desk.doors.get(chat_id)
        if desk.stopping.is_set() or not desk.is_open(door) or desk.is_resting(door):
            return None
        conversation = desk.conversation(door)
        view = conversation.view()
        items = view.get(message.ref for message in desk.inbox.waiting(chat_id))
        sender, time = (items[-1].sender, items[-1].time) if items else ("", None)
        text = "\n".join(item.text for item in items)
        return Turn(text, sender, time or desk.now(), conversation.window(), status=status.current(desk)), view

    if isinstance(desk.persona.model, Continuer) and (known := await asyncio.to_thread(so_far)):
        tasks = [asyncio.create_task(work) for work in (desk.persona.read_ahead(*known), desk.stopping.wait())]
        try:
            await next(asyncio.as_completed(tasks))  # A shutdown does not wait for it.
        finally:
            for task in tasks:
                task.cancel()


async def download(desk: Desk, job: Job) -> list[Attachment]:
    """A file that is too large or cannot be had comes empty, so that the reply knows it was not seen."""
    channel, room = desk.channels[job.door.chat.platform], desk.settings.attachment_megabytes * 10**6

    async def fetch(file: File) -> Attachment:
        nonlocal room
        data = b""
        if file.size <= room:
            room -= file.size
            with suppress(Refused, TimeoutError):
                data = await asyncio.wait_for(channel.download(file), desk.settings.perceive_seconds)
        return Attachment(data, file.name, file.mime)

    files = [File(**file) for message in job.waiting for file in message.extras.get("files", ())]
    return await asyncio.gather(*map(fetch, files[:MOST_FILES]))


def still_stands(desk: Desk, job: Job, sources: Sequence[int], *, insist: bool) -> bool:
    """Nothing that the reply rests on was edited, forgotten or unpaired, and the owner has not stepped in.

    Unless it is to `insist`, a newer message from the same sender makes it stale too.
    """
    door = desk.doors.get(job.door.id)
    if not _may_talk(desk, door, job.sender) or desk.is_resting(door) or desk.mode(door) != desk.mode(job.door):
        return False
    if door.distress and Kind.DISTRESS not in job.turn.waiting:
        return False
    queued = {
        m.ref for m in desk.inbox.waiting(door.id) + desk.inbox.waiting(door.id, "sending") if m.sender == job.sender
    }
    view = desk.conversation(door).view()
    return (
        (queued >= set(job.refs) if insist else queued == set(job.refs))
        and [item.text for item in view.get(job.refs)] == [item.text for item in job.items]
        and len(view.get(sources)) == len(set(sources))
    )


def _still_waiting(desk: Desk, door: Door, message: Waiting) -> list[str]:
    """Distress in this chat that the owner has not looked at, and this sender's recent requests that wait for them."""
    lately = set(desk.inbox.from_sender(door.id, message.sender, message.at - PRESSING_SECONDS))
    requests = [held.reason for held in desk.held.in_chat(door.id) if lately.intersection(held.draft.turn)]
    return [Kind.DISTRESS] * door.distress + [reason for reason in requests if reason != Kind.DISTRESS]


def _may_talk(desk: Desk, door: Door, sender: str) -> bool:
    platform = door.chat.platform
    if sender == desk.owner_of(platform):
        return desk.is_open(door)
    return desk.is_open(door) and door.chat.kind != "owner" and not desk.directory.is_blocked(platform, sender)


def _guarded(desk: Desk, door: Door, view: View, texts: Sequence[str]) -> Door:
    """Until the owner chooses a mode, a chat that the guards cannot read goes on approve."""
    if door.mode or door.chat.kind == "owner" or desk.mode(door) == "approve":
        return door
    # A first "ok?" tells nothing, but the paired history does, or else the language that the owner writes in.
    history = [item.text for item in view.get(desk.inbox.latest((view.chats or frozenset()) - {door.id}, 20))]
    if not language_of([*texts, *history]):
        history += [item.text for item in desk.read(desk.inbox.latest_of_owner(40))]
    if can_read(texts) and can_read(history):
        return door
    desk.doors.update(door.id, mode="approve")
    desk.report(
        door,
        f"{door.chat.label} seems to be in a language in which I cannot spot promises or distress, "
        f"so it is on approve. /auto #{door.id} changes that.",
    )
    return desk.doors.get(door.id)
