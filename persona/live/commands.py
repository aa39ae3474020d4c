"""Picks out commands and button presses, and lets only the owner's count."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from memory import Audience, StoreError
from memory.doors import Door
from persona.errors import PersonaError
from persona.guards.notices import notice
from persona.live import access, holding
from persona.live.channel import Button
from persona.live.desk import Desk
from persona.live.events import Incoming, Press
from persona.live.limits import Rate
from persona.live.orders import ORDERS, Order
from persona.live.screening import Screening

OWNER_COMMANDS = {name: summary for name, (summary, _) in ORDERS.items()}
CONTACT_COMMANDS = {"erase": "Erase your direct conversation from the bot's memory"}
EDIT_MINUTES = 10


class Commands:
    def __init__(self, desk: Desk, screening: Screening) -> None:
        self._desk = desk
        self._screening = screening
        self._notices = Rate(3, 600)
        self._editing: dict[str, tuple[int, float]] = {}
        """By platform: the held reply that the owner's next message replaces, and until when."""

    def takes(self, door: Door, message: Incoming, from_owner: bool) -> bool:
        """Whether the message was a command or the text of an edit. If so, it has been dealt with."""
        desk, platform = self._desk, door.chat.platform
        command = re.fullmatch(r"/([a-z]+)(?:\s+(.*))?", message.text.strip(), re.DOTALL | re.IGNORECASE)
        name, text = (command[1].lower(), command[2] or "") if command else ("", "")
        if not from_owner:
            # What comes with a contact's command may be a message like any other.
            is_command = self._from_contact(door, message, name) and not message.files
            return is_command and not (desk.is_open(door) and self._screening.needs_an_answer(text))
        editing = self._editing.pop(platform, None) if name or door.chat.kind == "owner" else None
        with self._explained(platform):
            if name in ORDERS or (name and (door.chat.kind == "owner" or name in CONTACT_COMMANDS)):
                _, carry_out = ORDERS.get(name, ORDERS["help"])
                if answer := carry_out(Order(desk, door, text, message.quoted_sender)):
                    desk.tell(platform, answer)
            elif editing and desk.clock() < editing[1] and message.text.strip():
                holding.send(desk, platform, editing[0], message.text)
            else:
                return False
        return True

    def press(self, platform: str, press: Press) -> bool:
        desk = self._desk
        parsed = re.fullmatch(r"([a-z]+):([0-9]{1,15})(?::([0-9]{1,15}))?", press.action)
        if press.sender.id != desk.owner_of(platform) or not parsed:
            return False
        self._editing.pop(platform, None)
        with self._explained(platform):
            if answer := self._carry_out(platform, parsed[1], int(parsed[2]), parsed[3]):
                desk.tell(platform, answer)
        return True

    def _carry_out(self, platform: str, action: str, number: int, other: str | None) -> str:
        desk = self._desk
        match action:
            case "allow":
                return access.allow(desk, desk.directory.find(f"#{number}"))
            case "block":
                return access.block(desk, desk.directory.find(f"#{number}"))
            case "pair" | "admit":
                door = desk.directory.find(f"#{number}")
                paired = desk.directory.pair(door.chat, desk.directory.find_history(f"#{other}"))
                return f"{paired} {access.allow(desk, door)}" if action == "admit" else paired
            case "send":
                holding.send(desk, platform, number)
            case "discard":
                desk.held.remove(holding.look_at(desk, number).id)
                return "Discarded."
            case "edit":
                chat = desk.doors.get(holding.look_at(desk, number).draft.chat).chat
                self._editing[platform] = number, desk.clock() + EDIT_MINUTES * 60
                question = f"Your next message here, within {EDIT_MINUTES} minutes, goes to {chat.label} as it is."
                desk.tell(platform, question, Button("Cancel", f"show:{number}"))
            case "show":
                holding.show(desk, holding.waiting_reply(desk, number).id)
        return ""

    def _from_contact(self, door: Door, message: Incoming, name: str) -> bool:
        desk, platform = self._desk, door.chat.platform
        if name == "erase":
            if own := desk.doors.find(platform, message.sender.id):
                if refs := [item.ref for item in desk.memory.view(Audience.owner()).items(chat=own.id)]:
                    desk.erase(refs)
                self._notify(own, notice("erased", []))
            return True
        if name == "start" and door.chat.kind == "direct" and desk.is_open(door):
            self._notify(door, notice("introduction", [], desk.name_in(door)))
            desk.doors.introduce(door, message.sender.id)
            return True
        return name in ORDERS

    def _notify(self, door: Door, text: str) -> None:
        if door.access == "allowed" and self._notices.allows(door.id, self._desk.clock()):
            self._desk.notify(door, text)

    @contextmanager
    def _explained(self, platform: str) -> Iterator[None]:
        try:
            yield
        except (PersonaError, StoreError) as error:
            self._desk.tell(platform, str(error))
