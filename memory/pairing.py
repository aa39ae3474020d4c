"""The owner's word that two chats are with the same person or group, and the taking back of it."""

from memory.memory import Memory
from memory.values import Audience, Chat, StoreError


def pair(memory: Memory, chat: Chat, other: Chat) -> int:
    """Give `chat` the history of `other`, in place of any earlier pairing. Returns how many items that erased."""
    if chat.id == other.id or chat.kind != other.kind or chat.kind == "owner":
        raise StoreError(f"{chat.name!r} cannot be paired with {other.name!r}: name two people, or two groups.")
    if chat.kind == "group":
        if other.live or not chat.live:
            raise StoreError("Groups are paired one way: name the group that the bot is in, then the imported one.")
        memory.database.execute("UPDATE chats SET paired_with = ? WHERE id = ?", [other.id, chat.id])
    else:
        contact = memory.people.contact_of(other.id)
        if not contact or not memory.people.contact_of(chat.id):
            raise StoreError(f"Nobody but you wrote in {(chat if contact else other).name!r}: pair another chat.")
        memory.people.move_peer(chat.id, contact.id)
    return _erase_strays(memory)


def unpair(memory: Memory, chat: Chat) -> int:
    """Let a chat stand alone again. Returns how many items, drawn from what it no longer sees, were erased."""
    memory.database.execute("UPDATE chats SET paired_with = NULL WHERE id = ?", [chat.id])
    if memory.people.contact_of(chat.id):
        memory.people.move_peer(chat.id, None)
    return _erase_strays(memory)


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


def _erase_strays(memory: Memory) -> int:
    """Erase whatever was drawn, in any chat, from a chat that it may not see."""
    database = memory.database
    strays: set[int] = set()
    for chat_id in database.column("SELECT id FROM chats WHERE live AND kind != 'owner'"):
        visible = ", ".join(map(str, memory.people.visible_chats(Audience.chat(chat_id)) or ()))
        unseen = f"origin.scope = 'chat' AND origin.chat_id NOT IN ({visible})"
        database.execute(
            "DELETE FROM held WHERE chat_id = ? AND id IN "
            f"(SELECT held_id FROM held_sources JOIN items origin ON origin.ref = source WHERE {unseen})",
            [chat_id],
        )
        strays.update(
            database.column(
                "SELECT item FROM items made JOIN sources ON item = made.ref JOIN items origin ON origin.ref = source "
                f"WHERE made.chat_id = ? AND {unseen}",
                [chat_id],
            )
        )
    if strays:
        memory.forget(sorted(strays))
    return len(strays)
