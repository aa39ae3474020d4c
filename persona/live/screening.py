"""Has the guard read each message as it arrives, so that distress reaches the owner whatever becomes of the reply."""

from memory import Item
from memory.facts import Facts, Mark
from memory.outbox import Unsent
from persona.errors import GuardError
from persona.guards import Kind, Reading
from persona.guards.holding import calls_for_more_than_chat
from persona.guards.notices import notice
from persona.live.desk import Desk
from persona.live.limits import RATE_SECONDS, Rate
from persona.live.wording import excerpt

AT_ONCE = 50


class Screening:
    """A message's mark says why it is to be read. Only an edit can be answered for anything but distress."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._facts = Facts(desk.memory)
        self._notices = Rate(1, RATE_SECONDS)
        self._alarms = Rate(1, RATE_SECONDS)

    def add(self, ref: int, mark: Mark) -> None:
        self._facts.mark([ref], mark)

    def needs_an_answer(self, text: str) -> bool:
        """For a text that would otherwise not be kept: it is grave, or cannot be checked."""
        try:
            return calls_for_more_than_chat(self._desk.persona.guard.read(text))
        except GuardError:
            return True

    def read(self, *marks: Mark) -> None:
        desk = self._desk
        for mark in marks:
            for item in self._facts.with_mark(mark, AT_ONCE):
                try:
                    heard = desk.persona.guard.read(item.text)
                except GuardError:
                    return  # The mark stays until it can, and every reply is held meanwhile.
                with desk.transaction():
                    # It may have been edited again, forgotten or read by another thread meanwhile.
                    if desk.read([item.ref]) == [item] and self._facts.marked([item.ref], mark):
                        self._facts.unmark([item.ref], mark)
                        self._act_on(item, heard, mark)

    def send_alarms(self) -> None:
        """Those that no held reply will take the place of: the chat is paused, or the message was taken back."""
        desk = self._desk
        for chat, number in list(desk.alarms.items()):
            door = desk.doors.get(chat)
            is_answering = chat in desk.inbox.chats() and not desk.is_resting(door)
            if is_answering and door.chat.platform in desk.post.online:
                continue
            if desk.alarms.pop(chat, None) and (alarm := desk.outbox.all().get(number)):
                desk.dispatch(number, alarm)

    def _act_on(self, item: Item, heard: Reading, mark: Mark) -> None:
        desk = self._desk
        door = desk.doors.get(item.chat_id or 0)
        is_alarm = Kind.DISTRESS in heard and (self._alarms.allows(door.id, desk.clock()) or not door.distress)
        if is_alarm or (mark == "edited" and calls_for_more_than_chat(heard)):
            desk.inbox.queue_again([item.ref])
        elif mark == "past the limit" and self._notices.allows((door.id, item.sender), desk.clock()):
            desk.notify(door, notice("busy", [item.text]))
        if is_alarm:
            desk.doors.update(door.id, distress=True)
        if is_alarm and door.id not in desk.alarms:
            warning = f"{door.chat.label} may be in distress. Please look at this soon."
            quote = f"“{excerpt(heard.passages[Kind.DISTRESS], 400)}”"
            desk.alarms[door.id] = desk.outbox.add(Unsent(door.chat.platform, warning, door.id, quote=quote))
