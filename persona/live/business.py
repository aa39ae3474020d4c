"""Chats of the owner's own Telegram account."""

from memory import Account, Said
from memory.doors import Door
from persona.live.desk import Desk
from persona.live.events import Connected, Incoming

REPLY_HOURS = 24


def connected(desk: Desk, platform: str, event: Connected) -> None:
    """Anyone can connect their account to any bot; only the owner's is noticed."""
    if event.account != desk.owner_of(platform):
        return
    if not event.can_reply:
        menu = "Chat Automation in Telegram's settings (in older apps, Chatbots under Telegram Business)"
        desk.tell(platform, f"I may not reply from your account. To change that, see {menu}.")
        return
    with desk.transaction():
        for door in desk.doors.all():
            if door.via and door.chat.platform == platform:
                desk.doors.update(door.id, via=event.via)
    desk.tell(
        platform, "Your account is connected. Its chats start on approve: nothing is sent there until you press Send."
    )


def owner_wrote(desk: Desk, door: Door, message: Incoming) -> None:
    """The owner has the conversation in hand: step back, and learn from what they wrote."""
    waiting = [earlier.ref for earlier in desk.inbox.waiting(door.id)]
    desk.inbox.mark(waiting, None)
    for held in desk.held.in_chat(door.id):
        desk.held.remove(held.id)
    desk.has_looked(door.id)
    desk.doors.update(door.id, quiet_until=message.time.timestamp() + desk.settings.business_quiet_minutes * 60)
    if message.text and not message.forwarded:
        said = Said(Account(door.chat.platform, desk.signature(door)), "owner", message.text, message.time, message.key)
        for ref in desk.memory.write.add_messages(door.chat, [said], style=True):
            desk.inbox.close_exchange(desk.inbox.unanswered(door.id, limit=20), ref)
            desk.inbox.add(ref, door.id, message.id, message.sender.id, None)
            desk.learned = True


def has_expired(desk: Desk, door: Door) -> bool:
    """Telegram lets a bot answer for its owner only within a day of the contact's last message."""
    return bool(door.via) and desk.clock() - desk.inbox.last_from_contact(door.id) > REPLY_HOURS * 3600
