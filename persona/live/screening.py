"""Has the guard read the messages that no reply is about to be made to: edits, and those that wait or go unanswered."""

from memory import Item
from memory.facts import Facts, Mark
from persona.errors import GuardError
from persona.guards import Kind, Reading
from persona.guards.holding import calls_for_more_than_chat
from persona.guards.notices import notice
from persona.live.desk import Desk
from persona.live.limits import RATE_SECONDS, Rate
from persona.live.wording import excerpt

AT_ONCE = 50
MARKS: tuple[Mark, ...] = ("edited", "past the limit", "waiting")
"""Why a message is left for this. Only an edit can be answered for anything but distress."""


class Screening:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._facts = Facts(desk.memory)
        self._notices = Rate(1, RATE_SECONDS)

    def add(self, ref: int, mark: Mark) -> None:
        self._facts.mark([ref], mark)

    def catch_up(self) -> None:
        desk = self._desk
        for mark in MARKS:
            for item in self._facts.with_mark(mark, AT_ONCE):
                try:
                    heard = desk.persona.guard.read(item.text)
                except GuardError as error:
                    return desk.post.warn("guard", f"{error} Meanwhile, edits and waiting messages are not checked.")
                with desk.transaction():
                    if desk.read([item.ref]) == [item]:  # It was neither edited again nor forgotten meanwhile.
                        self._facts.unmark([item.ref], mark)
                        self._act_on(item, heard, mark)
        return None

    def _act_on(self, item: Item, heard: Reading, mark: Mark) -> None:
        desk = self._desk
        door = desk.doors.get(item.chat_id or 0)
        is_alarm = Kind.DISTRESS in heard and (mark == "edited" or not door.distress)
        if is_alarm or (mark == "edited" and calls_for_more_than_chat(heard)):
            desk.inbox.queue_again([item.ref])
        elif mark == "past the limit" and self._notices.allows((door.id, item.sender), desk.clock()):
            desk.notify(door, notice("busy", [item.text]))
        if is_alarm:
            desk.doors.update(door.id, distress=True)
        if is_alarm and desk.is_resting(door):
            warning = f"{door.chat.label} may be in distress, and I am not answering there. Please look at this soon."
            desk.report(door, warning, quote=f"“{excerpt(heard.passages[Kind.DISTRESS], 400)}”")
