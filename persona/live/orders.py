"""The owner's commands. Each returns what the owner is told."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from memory.doors import Door, Mode
from persona.errors import PersonaError
from persona.live import access, holding, status, why
from persona.live.channel import Button
from persona.live.desk import Desk
from persona.live.digest import digest
from persona.live.directory import GROUP_WARNING
from persona.live.events import Person
from persona.live.wording import count
from persona.reasoning.teaching import teach

MOST_LISTED = 100
MOST_SHOWN_AGAIN = 20


@dataclass(frozen=True)
class Order:
    desk: Desk
    here: Door
    """Where it was typed."""
    text: str
    replying_to: Person | None

    def chat(self) -> Door | None:
        """The chat that is named, or else the group in which the command was typed."""
        if self.text:
            return self.desk.directory.find(self.text)
        return self.here if self.here.chat.kind == "group" else None

    def named_chat(self) -> Door:
        if door := self.chat():
            return door
        raise PersonaError("That command needs a chat: add its name, or its #number from /people.")

    def subject(self) -> Door:
        """As `named_chat`, but a command that replies to someone is about them."""
        if self.replying_to and not self.text and self.here.chat.kind == "group":
            return self.desk.directory.of_person(self.here.chat.platform, self.replying_to)
        return self.named_chat()


def _pause(order: Order, paused: bool) -> str:
    if door := order.chat():
        order.desk.doors.update(door.id, paused=paused)
    else:
        order.desk.jottings.set("paused", paused)
    what = door.chat.label if door else "every chat but this one"
    if paused:
        return f"Paused {what}. Messages wait until /resume."
    if door and order.desk.jottings.get("paused"):
        return f"Resumed {what}, but everything is still paused: send /resume here."
    return f"Resumed {door.chat.label}." if door else "Resumed."


def _set_mode(order: Order, mode: Mode) -> str:
    door = order.named_chat()
    order.desk.doors.update(door.id, mode=mode)
    order.desk.has_looked(door.id)
    return f"{door.chat.label} is on {mode}."


def _clear(order: Order) -> str:
    desk, door = order.desk, order.chat() or order.here
    desk.conversation(door).clear()
    return f"Cleared the recent conversation in {door.chat.label}."


def _why(order: Order) -> str:
    door = order.chat()
    return why.explain(order.desk, door.id if door else None)


def _teach(order: Order) -> str:
    text = re.sub(r"^(--|—)public\b", "", order.text).strip()
    if not text:
        raise PersonaError(
            "There is nothing to learn: write /teach and the fact, with --public first if anyone may hear it."
        )
    fact = teach(order.desk.memory, text, public=text != order.text)
    if fact.scope == "public":  # Whether it is made so now, or was already.
        return f"Learned as fact {fact.ref}, for everyone. `persona share {fact.ref} --undo` makes it private."
    return f"Learned as fact {fact.ref}, for your chat alone; /teach --public shares one."


def _status(order: Order) -> str:
    desk = order.desk
    if order.text.lower() in ("off", "clear", "none"):
        desk.jottings.set("status", None)
        return "Your status is cleared."
    if order.text:
        return f"Everyone may be told this through {status.announce(desk, order.text):%A %d %B}. /status off ends it."
    lines = [
        f"Status: {status.current(desk) or 'none. Set one with /status in Lisbon until the 12th'}",
        f"{'Paused' if desk.jottings.get('paused') else 'Answering'} on {' and '.join(sorted(desk.post.online))}",
        f"{count(len(desk.inbox), 'message')} in the queue, {count(len(desk.held.all()), 'reply', 'replies')} held",
        f"Model: {desk.persona.model.name}",
    ]
    if desk.persona.model.paid:
        lines.append(f"Tokens today: {desk.budget.spent:,} of {desk.settings.daily_tokens:,}")
    return "\n".join(lines)


def _held(order: Order) -> str:
    waiting = [held for held in order.desk.held.all() if held.state != "sending"]
    for held in waiting[:MOST_SHOWN_AGAIN]:
        holding.show(order.desk, held.id)
    return f"{count(len(waiting), 'reply waits', 'replies wait')} for you."


def _people(order: Order) -> str:
    desk, lines = order.desk, []
    doors = [door for door in desk.directory.listed() if door.access != "new"]
    for door in sorted(doors, key=lambda door: door.access)[:MOST_LISTED]:
        standing = desk.mode(door) + ", paused" * door.paused if door.access == "allowed" else door.access
        history = desk.directory.history_of(door.chat)
        lines.append(f"{door.chat.label}: {standing}" + f"; has the history of {history}" * bool(history))
    lines += ["`persona people` lists the rest."] * (len(doors) > MOST_LISTED)
    return "\n".join(lines) or "Nobody has written yet."


def _pair(order: Order) -> str:
    desk = order.desk
    if names := re.fullmatch(r"(.+?) with (.+)", order.text) or re.fullmatch(r"(#\d+) (.+)", order.text):
        other = desk.directory.find_history(names[2])
        chat = desk.directory.find_any(names[1], but=other)
    elif order.text and order.here.chat.kind == "group":
        chat, other = order.here.chat, desk.directory.find_history(order.text)
    else:
        raise PersonaError("That needs two chats: write /pair NAME with IMPORTED NAME.")
    if not chat.kind == other.kind == "group":
        return desk.directory.pair(chat, other)
    question = f"Pair {chat.label}? {GROUP_WARNING.format(other.label)}"
    desk.tell(order.here.chat.platform, question, Button("Pair", f"pair:{chat.id}:{other.id}"))
    return ""


def _unpair(order: Order) -> str:
    chat = order.desk.directory.find_any(order.text) if order.text else order.named_chat().chat
    return order.desk.directory.unpair(chat)


def _help(order: Order) -> str:
    return "\n".join(f"/{name}: {summary}" for name, (summary, _) in ORDERS.items())


ORDERS: dict[str, tuple[str, Callable[[Order], str]]] = {
    "pause": ("Stop answering everywhere, or in one chat", lambda order: _pause(order, True)),
    "resume": ("Answer again", lambda order: _pause(order, False)),
    "clear": ("Empty a chat's recent conversation", _clear),
    "why": ("Explain the latest reply, anywhere or in one chat", _why),
    "teach": ("Remember a fact; start with --public if anyone may hear it", _teach),
    "status": ("Set what everyone may know just now, or see how the bot is doing", _status),
    "digest": ("What was said in your name", lambda order: digest(order.desk) or "Nothing was said in the last day."),
    "held": ("Show the replies that wait for you", _held),
    "people": ("List people and groups", _people),
    "allow": ("Let a person or a group talk", lambda order: access.allow(order.desk, order.subject())),
    "block": ("Ignore a person or a group", lambda order: access.block(order.desk, order.subject())),
    "pair": ("NAME with IMPORTED NAME: give a chat an imported one's history", _pair),
    "unpair": ("Take that history away again", _unpair),
    "auto": ("Answer a chat without asking", lambda order: _set_mode(order, "auto")),
    "approve": ("Ask before each reply in a chat", lambda order: _set_mode(order, "approve")),
    "off": ("Neither answer nor remember a chat", lambda order: _set_mode(order, "off")),
    "help": ("List these commands", _help),
}
