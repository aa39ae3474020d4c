"""Finds the chat behind a place, a name or a number, and describes it to the owner."""

import re

from memory import Account, Chat, ChatKind, Memory
from memory.doors import Door, Doors, Mode
from memory.inbox import Inbox
from memory.pairing import pair, paired_chats, unpair
from persona.errors import PersonaError
from persona.live.events import Person, Place
from persona.live.wording import count
from persona.settings import Settings

GROUP_WARNING = "Everyone in the group, and anyone who joins it later, can then draw on the history of {}."


class Directory:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self.doors = Doors(memory.database)

    def open(self, platform: str, place: Place, *, owners: bool = False) -> Door:
        """The door of a place, made if it is new. `owners` says that it is the owner's direct chat with the bot."""
        key = key_of(place, owners=owners)
        name = " ".join(place.name.split())
        door = self.doors.find(platform, key)
        if door and name in ("", door.chat.name):
            return door
        name = name or f"{platform}:{place.address}"
        kind: ChatKind = "owner" if owners else place.kind
        parent = self.open(platform, place.parent).id if place.parent else None
        chat = self._memory.people.open_chat(
            platform, key, name, kind, live=True, peer=Account(platform, name, place.address)
        )
        return self.doors.add(chat, parent)

    def of_person(self, platform: str, person: Person) -> Door:
        return self.open(platform, Place("direct", person.id, person.name))

    def is_blocked(self, platform: str, user: str) -> bool:
        """Blocking someone's direct chat blocks them everywhere."""
        door = self.doors.find(platform, user)
        return door is not None and door.access == "blocked"

    def listed(self) -> list[Door]:
        """Every chat that the owner may have something to decide about."""
        return [door for door in self.doors.all() if door.chat.kind != "owner"]

    def find(self, name: str) -> Door:
        """By `#number`, by `PLATFORM:USER_ID`, or by the name of a live chat or of someone in a group."""
        if spelled := re.fullmatch(r"(telegram|discord):([0-9]{1,20})", name.strip().lower()):
            return self.of_person(spelled[1], Person(spelled[2], ""))
        if found := _named(name, [door.chat for door in self.listed()]):
            return self.doors.get(_only(name, found).id)
        speakers = [who for who in Inbox(self._memory.database).speakers() if who[2].casefold() == name.casefold()]
        if len(speakers) == 1:
            return self.of_person(speakers[0][0], Person(*speakers[0][1:]))
        choices = " or ".join(f"{platform}:{user}" for platform, user, _ in speakers) or "telegram:USER_ID"
        raise PersonaError(f"No one chat with the bot is called {name!r}: use its #number from the list, or {choices}.")

    def find_imported(self, name: str) -> Chat:
        """By `#number`, which may be any chat's, or by an imported chat's name."""
        chats = [chat for chat in self._memory.people.chats() if not chat.live or name.strip().startswith("#")]
        if found := _named(name, chats):
            return _only(name, found)
        raise PersonaError(f"No imported chat is called {name!r}: `persona people` lists them.")

    def find_any(self, name: str) -> Chat:
        """A live chat if one is so called, or else an imported one."""
        if _named(name, [door.chat for door in self.listed()]) or not _named(name, self._memory.people.chats()):
            return self.find(name).chat
        return self.find_imported(name)

    def history_of(self, chat: Chat) -> str:
        return ", ".join(label(other) for other in paired_chats(self._memory, chat))

    def pair(self, chat: Chat, other: Chat) -> str:
        return f"Paired {label(chat)} with {label(other)}.{_erasure(pair(self._memory, chat, other))}"

    def unpair(self, chat: Chat) -> str:
        erased = unpair(self._memory, chat)
        left = self.history_of(chat)
        why = "as its channel does" if chat.kind == "group" else "which has the same user id"
        return f"Unpaired {label(chat)}.{_erasure(erased)}" + f" It keeps the history of {left}, {why}." * bool(left)


def mode_of(door: Door, settings: Settings) -> Mode:
    if door.chat.kind == "owner":
        return "auto"
    return door.mode or ("approve" if door.via else settings.starting_mode)


def key_of(place: Place, *, owners: bool = False) -> str:
    """One user id can stand for three chats, which must never be taken for each other."""
    return ("owner:" if owners else "business:" if place.via else "") + place.address


def place_of(door: Door) -> Place:
    if door.chat.kind == "group":
        return Place("group", str(door.chat.key))
    return Place("direct", str(door.chat.key).rpartition(":")[2], via=door.via)


def label(chat: Chat) -> str:
    """A name is whatever its bearer chose, so it never stands alone."""
    kind = "group" if chat.kind == "group" else "Business" if str(chat.key).startswith("business:") else ""
    return f"{chat.name} (#{chat.id}, {' '.join(filter(None, [chat.platform, kind, '' if chat.live else 'import']))})"


def _erasure(replies: int) -> str:
    return f" Erased {count(replies, 'reply', 'replies')} drawn from history that is no longer shared." * bool(replies)


def _named(name: str, chats: list[Chat]) -> list[Chat]:
    name = name.strip().casefold()
    if re.fullmatch(r"#\d+", name):
        return [chat for chat in chats if name == f"#{chat.id}"]
    name = name.removeprefix("#")
    whole = [chat for chat in chats if chat.name.casefold() == name]
    return whole or [chat for chat in chats if chat.name.casefold().startswith(f"{name} ")]


def _only(name: str, found: list[Chat]) -> Chat:
    if len(found) > 1:
        raise PersonaError(
            f"Several chats are called {name!r}: use the #number of {' or '.join(map(label, found[:8]))}."
        )
    return found[0]
