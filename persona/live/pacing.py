"""Sends bubbles as a person would: typing first, and at the owner's pace."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from random import Random

from memory.doors import Door
from memory.held import Draft
from persona.live.channel import Button, Refused, Unconfirmed
from persona.live.desk import Desk
from persona.live.directory import place_of
from persona.live.splitting import split

TYPING_REFRESH_SECONDS = 4


@dataclass
class Delivery:
    sent: list[str] = field(default_factory=list)
    bubbles: int = 0
    """How many went out whole. A long one is `sent` in several pieces."""
    introduced: bool = False
    fault: Refused | Unconfirmed | None = None


@asynccontextmanager
async def typing(desk: Desk, door: Door, *, shown: bool = True) -> AsyncIterator[None]:
    async def keep_typing() -> None:
        while shown:
            # Never cancelled: discord.py leaves a rate-limit bucket shut for 30 seconds if a request is.
            desk.post.spawn(desk.channels[door.chat.platform].show_typing(place_of(door)))
            await asyncio.sleep(TYPING_REFRESH_SECONDS)

    task = asyncio.create_task(keep_typing())
    try:
        yield
    finally:
        task.cancel()


def pauses_for(desk: Desk, door: Door, bubbles: Sequence[str], spent: float) -> list[float]:
    """The seconds before each bubble. Those `spent` on composing count toward the first."""
    profile, settings = desk.persona.styles.for_view(desk.conversation(door).view()), desk.settings
    pauses = [min(profile.pause(bubble, Random()) * settings.pace, settings.longest_pause) for bubble in bubbles]
    return [pauses[0] - spent, *pauses[1:]] if pauses else []


async def deliver(
    desk: Desk, door: Door, draft: Draft, pauses: Sequence[float], go_on: Callable[[], bool], introduction: str = ""
) -> Delivery:
    """Send each bubble for which `go_on` still says yes, and stop at the first fault."""
    channel, place, delivery = desk.channels[door.chat.platform], place_of(door), Delivery()
    reply_to = draft.reply_to if door.chat.kind == "group" else ""
    async with desk.floor(door):
        try:
            for bubble, pause in zip(draft.bubbles, pauses, strict=True):
                async with typing(desk, door, shown=pause > 0):
                    await desk.wait(pause)
                if not await asyncio.to_thread(go_on):
                    break
                if introduction and not delivery.introduced:
                    await channel.send(place, introduction)
                    delivery.introduced = True
                for piece in split(bubble, channel.limit):
                    await channel.send(place, piece, reply_to="" if delivery.sent else reply_to)
                    delivery.sent.append(piece)
                delivery.bubbles += 1
        except (Refused, Unconfirmed) as fault:
            delivery.fault = fault
    return delivery


def report(desk: Desk, door: Door, draft: Draft, delivery: Delivery, *buttons: Button) -> None:
    """Tell the owner of a fault, with the text, so that they can send it themselves."""
    if isinstance(delivery.fault, Refused):
        what = f"A reply to {door.chat.label} was refused ({delivery.fault})."
    else:
        what = f"A reply to {door.chat.label} may or may not have arrived, so I will not send it again."
    got_through = f" The first {len(delivery.sent)} of its messages did arrive." * bool(delivery.sent)
    desk.report(door, f"{what}{got_through}", *buttons, quote="\n".join(["It read:", *draft.bubbles]))
