"""Decides what each event means, and stores it. All of it blocks, and none of it waits for the network."""

from dataclasses import asdict
from uuid import uuid4

from memory import Account, Author, Item, Said
from memory.doors import Door
from memory.secrets import mask
from persona.live import business
from persona.live.access import Access
from persona.live.commands import Commands
from persona.live.desk import Desk
from persona.live.directory import key_of
from persona.live.events import Deleted, Incoming
from persona.live.limits import RATE_SECONDS, Rate
from persona.live.screening import Screening

FOLLOW_UP_SECONDS = 15


class Intake:
    def __init__(self, desk: Desk, commands: Commands, screening: Screening) -> None:
        self._desk = desk
        self._commands = commands
        self._access = Access(desk)
        self._rate = Rate(desk.settings.rate_limit, RATE_SECONDS)
        self._screening = screening

    def hear(self, platform: str, message: Incoming) -> int | None:
        """Returns the chat in which the message now waits for an answer, if it does."""
        desk, place = self._desk, message.place
        owner = desk.owner_of(platform)
        from_owner = message.sender.id == owner
        if place.via and message.account != owner:
            return None
        if not place.via and self._access.claims(platform, message):
            return None
        door = self._door(platform, message)
        if not place.via and not message.forwarded and self._commands.takes(door, message, from_owner):
            self._seen(door, message)
            return None
        with desk.transaction():
            self._seen(door, message)
            blocked = desk.directory.is_blocked(platform, place.address if place.via else message.sender.id)
            if (from_owner and not message.id) or (blocked and not from_owner):
                return None
            if door.access in ("new", "asked") and message.addressed:
                self._access.turn_away(door, message)
            if not desk.is_open(door) or not _text_of(message):
                return None
            if place.via and from_owner:
                business.owner_wrote(desk, door, message)
                return None
            return self._store(door, message, from_owner)

    def revise(self, platform: str, message: Incoming) -> int | None:
        """Returns the chat, if the edit calls for a fresh answer."""
        desk = self._desk
        door = desk.doors.find(platform, key_of(message.place, owners=self._is_owners(platform, message)))
        if not door or (message.place.via and message.account != desk.owner_of(platform)):
            return None
        text, person = _text_of(message), (platform, message.sender.id)
        with desk.transaction():
            item = self._edited(door, message)
            if not item or not text:
                return None
            has_room = self._rate.allows(person, desk.clock())
            for held in desk.held.in_chat(door.id):
                if item.ref in held.draft.turn and has_room:
                    desk.held.remove(held.id)
                    desk.inbox.queue_again(held.draft.turn)
            desk.memory.revise(item.ref, text)
            is_queued = item.ref in [waiting.ref for waiting in desk.inbox.waiting(door.id)]
            if item.author == "contact" and message.addressed:
                self._screening.add(
                    item.ref, "past the limit" if not has_room else "waiting" if is_queued else "edited"
                )
        return door.id

    def _edited(self, door: Door, message: Incoming) -> Item | None:
        """The stored message, if its text has changed. One that is not stored is stored now if it is grave."""
        desk, sender, text = self._desk, message.sender, _text_of(message)
        for item in desk.read(desk.inbox.find(door.chat.platform, door.id, [message.id])):
            return item if item.text != mask(text) else None
        is_contact = sender.id != desk.owner_of(door.chat.platform)
        if not (is_contact and desk.is_open(door)) or desk.directory.is_blocked(door.chat.platform, sender.id):
            return None
        if desk.memory.write.was_forgotten(door.chat, text) or not self._screening.needs_an_answer(text):
            return None
        account = Account(door.chat.platform, sender.name, sender.id)
        for ref in desk.conversation(door).hear(Said(account, "contact", text, message.time, uuid4().hex)):
            desk.inbox.add(ref, door.id, message.id, sender.id, None)
            return desk.read([ref])[0]
        return None

    def forget(self, platform: str, deleted: Deleted) -> None:
        desk = self._desk
        door = deleted.place and desk.doors.find(platform, key_of(deleted.place))
        if deleted.place and (not door or deleted.account != desk.owner_of(platform)):
            return
        if refs := desk.inbox.find(platform, door.id if door else None, deleted.ids):
            desk.erase(refs)

    def _is_owners(self, platform: str, message: Incoming) -> bool:
        place = message.place
        return place.kind == "direct" and not place.via and message.sender.id == self._desk.owner_of(platform)

    def _door(self, platform: str, message: Incoming) -> Door:
        desk, via = self._desk, message.place.via
        door = desk.directory.open(platform, message.place, owners=self._is_owners(platform, message))
        # The owner picked the Business chats in Telegram's own settings, which is admission enough.
        admitted = door.access == "new" and (via or door.chat.kind == "owner")
        if admitted or via != door.via:
            desk.doors.update(door.id, via=via, access="allowed" if admitted else door.access)
            return desk.doors.get(door.id)
        return door

    def _seen(self, door: Door, message: Incoming) -> None:
        if message.id and int(message.id) > door.last_message:
            self._desk.doors.update(door.id, last_message=int(message.id))

    def _store(self, door: Door, message: Incoming, from_owner: bool) -> int | None:
        desk, sender = self._desk, message.sender
        author: Author = "owner" if from_owner and not message.forwarded else "contact"
        name = "Forwarded" if from_owner and message.forwarded else sender.name
        said = Said(Account(door.chat.platform, name, sender.id), author, _text_of(message), message.time, message.key)
        for ref in desk.conversation(door).hear(said):
            is_addressed = self._is_addressed(door, message)
            wanted = is_addressed and (from_owner or self._has_room(door, message))
            if is_addressed and not from_owner:
                self._screening.add(ref, "waiting" if wanted else "past the limit")
            desk.inbox.add(ref, door.id, message.id, sender.id, self._extras(door, message) if wanted else None)
            return door.id if wanted else None
        return None

    def _is_addressed(self, door: Door, message: Incoming) -> bool:
        """The rest of a burst or an album belongs with the mention that began it."""
        return message.addressed or any(
            earlier.sender == message.sender.id and message.time.timestamp() - earlier.at < FOLLOW_UP_SECONDS
            for earlier in self._desk.inbox.waiting(door.id)
        )

    def _has_room(self, door: Door, message: Incoming) -> bool:
        desk, platform = self._desk, door.chat.platform
        person = (platform, message.sender.id)
        if len(desk.inbox) >= desk.settings.queue_limit:
            desk.post.warn("queue", "The queue is full, so new messages are stored but not answered: see /status.")
        elif self._rate.allows(person, message.time.timestamp()):
            return True
        else:
            desk.post.warn(f"rate {person}", f"{platform}:{message.sender.id} is past the rate limit.", platform)
        return False

    def _extras(self, door: Door, message: Incoming) -> dict[str, object]:
        quoted = message.quoted_sender
        muted = quoted is not None and self._desk.directory.is_blocked(door.chat.platform, quoted.id)
        return {
            "quoted": "" if muted else mask(message.quoted),
            "forwarded": message.forwarded,
            "unattended": message.unattended,
            "files": [asdict(file) for file in message.files],
        }


def _text_of(message: Incoming) -> str:
    shown = message.shown or ("attachment" if message.files and not message.text else "")
    return f"{message.text} [{shown}]".strip() if shown else message.text.strip()
