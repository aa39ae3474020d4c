"""The owner's word that two chats are with the same person or group, and the taking back of it."""

from memory.memory import Memory
from memory.strays import narrowing
from memory.values import Audience, Chat, StoreError


def pair(memory: Memory, chat: Chat, other: Chat) -> int:
    """Give `chat` the history of `other`, in place of any earlier pairing. Returns how many items that erased."""
    if chat.id == other.id or chat.kind != other.kind or chat.kind == "owner":
        raise StoreError(f"{chat.name!r} cannot be paired with {other.name!r}: name two people, or two groups.")
    if chat.kind == "group" and (other.live or not chat.live):
        raise StoreError("Groups are paired one way: name the group that the bot is in, then the imported one.")
    with narrowing(memory) as erased:
        if chat.kind == "group":
            memory.database.execute("UPDATE chats SET paired_with = ? WHERE id = ?", [other.id, chat.id])
        elif (contact := memory.people.contact_of(other.id)) and memory.people.contact_of(chat.id):
            memory.people.move_peer(chat.id, contact.id)
        else:
            raise StoreError(f"Nobody but you wrote in {(chat if contact else other).name!r}: pair another chat.")
    return len(erased)


def unpair(memory: Memory, chat: Chat) -> int:
    """Let a chat stand alone again. Returns how many items, drawn from what it no longer sees, were erased."""
    with narrowing(memory) as erased:
        memory.database.execute("UPDATE chats SET paired_with = NULL WHERE ? IN (id, paired_with)", [chat.id])
        if memory.people.contact_of(chat.id):
            memory.people.move_peer(chat.id, None)
    return len(erased)


def paired_chats(memory: Memory, chat: Chat) -> list[Chat]:
    """The other chats whose history `chat` has."""
    visible = memory.people.visible_chats(Audience.chat(chat.id)) or frozenset()
    return [memory.people.chat(chat_id) for chat_id in sorted(visible - {chat.id})]


def likely_pair(memory: Memory, chat: Chat) -> Chat | None:
    """The one imported chat with this name, or else with this first name. Only ever a suggestion."""
    if any(not other.live for other in paired_chats(memory, chat)):
        return None
    imported = [other for other in memory.people.chats() if not other.live and other.kind == chat.kind]
    name = _words(chat.name)
    found = [other for other in imported if name and _words(other.name) == name]
    if not found and name and chat.kind == "direct":
        found = [other for other in imported if _words(other.name)[:1] == name[:1]]
    return found[0] if len(found) == 1 else None


def _words(name: str) -> list[str]:
    return "".join(letter if letter.isalnum() else " " for letter in name.casefold()).split()
