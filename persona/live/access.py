"""Strangers, and the owner's decisions about who may talk and who is who."""

from memory.doors import Door
from memory.pairing import likely_pair
from persona.guards.notices import notice
from persona.live import claim
from persona.live.channel import Button
from persona.live.desk import Desk
from persona.live.directory import GROUP_WARNING
from persona.live.events import Incoming
from persona.live.limits import Rate
from persona.live.wording import excerpt

REQUESTS_AN_HOUR = 20


class Access:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._requests = Rate(REQUESTS_AN_HOUR, 3600)

    def claims(self, platform: str, message: Incoming) -> bool:
        """Whether the message is the one-time code. If so, it has been dealt with."""
        desk = self._desk
        if not claim.is_code(desk.memory, message.text, desk.clock()):
            return False
        if message.place.kind == "group":
            claim.revoke_code(desk.memory)
            warning = "The one-time code was posted in a group, so it is void: restart `persona serve` for a new one."
            desk.post.warn("code", warning)
            return True
        if desk.owner_of(platform) not in (None, message.sender.id):
            return False
        claim.recognise(desk.memory, platform, message.sender.id)
        if door := desk.doors.find(platform, message.sender.id):
            desk.doors.update(door.id, access="new")
        desk.tell(
            platform, "You are recognised as the owner. Only this chat is shown everything. /help lists the commands."
        )
        return True

    def turn_away(self, door: Door, message: Incoming) -> None:
        """One notice and one request, the first time. The message itself is not stored."""
        desk, here = self._desk, door
        door = desk.doors.get(door.parent or door.id)
        if door.access != "new":
            return
        desk.doors.update(door.id, access="asked")
        if not self._requests.allows(None, desk.clock()):
            desk.post.warn("requests", "Many strangers are writing, so I have stopped asking you: /people lists them.")
            return
        desk.notify(here, notice("stranger", [message.text]))
        where = f" in {door.chat.label}" if door.chat.kind == "group" else ""
        who = f"{excerpt(message.sender.name)}, user id {message.sender.id}," if where else door.chat.label
        lines = [f"{who} wants to talk{where}."]
        buttons = [Button("Allow", f"allow:{door.id}"), Button("Block", f"block:{door.id}")]
        if history := desk.directory.history_of(door.chat):
            lines.append(f"This account has the history of {history}.")
        if likely := likely_pair(desk.memory, door.chat):
            buttons.append(Button(excerpt(f"Allow as {likely.name}", 60), f"admit:{door.id}:{likely.id}"))
            lines.append(f"It may be {likely.label}, but only the name matches, and anyone can choose a name.")
            lines.append((GROUP_WARNING if where else "Pairing shares the history of {}.").format(likely.name))
        desk.report(door, "\n".join(lines), *buttons, quote=f"They wrote: “{excerpt(message.text or message.shown)}”")


def allow(desk: Desk, door: Door) -> str:
    desk.doors.update(door.id, access="allowed")
    if door.access == "asked":
        desk.notify(door, notice(f"admitted_{door.chat.kind}", []))
    members = " Its members may talk there, and nowhere else." if door.chat.kind == "group" else ""
    return f"Allowed {door.chat.label}, on {desk.mode(door)}.{members}"


def block(desk: Desk, door: Door) -> str:
    desk.doors.update(door.id, access="blocked")
    return f"Blocked {door.chat.label}."
