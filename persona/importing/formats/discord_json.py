"""DiscordChatExporter's JSON."""

import re
from collections.abc import Iterator
from datetime import datetime

from persona.importing.json_stream import Document, Json, is_one_object
from persona.importing.markup import without_quotes
from persona.importing.source import Source
from persona.importing.values import Found, Message, Skip, Thread

NAME = "Discord"

_DELETED_USER = "456226577798135808"
_TYPED = ("Default", "Reply", "19")  # A version that has no name for a type writes its number.


def recognises(source: Source) -> bool:
    return is_one_object(source) and all(re.search(rf'"{key}"\s*:\s*\{{', source.head) for key in ("guild", "channel"))


def read(source: Source) -> Iterator[Found]:
    document = Document(source)
    thread = Thread("discord")
    has_bot = False
    for _, entry in document.messages():
        has_bot |= bool(entry["author"].get("isBot")) and entry.get("type") in (*_TYPED, "20")
        yield _message(thread, entry)
    guild, channel = document.root["guild"], document.root["channel"]
    thread.key, thread.name = str(channel["id"]), channel.get("name") or ""
    thread.group = channel.get("type") != "DirectTextChat"
    if not thread.group:
        named = [key for key, names in thread.aliases.items() if thread.name in names]
        thread.other, thread.other_key = thread.name, named[0] if len(named) == 1 else None
        thread.skip = Skip.BOT if has_bot and len(thread.members) < 2 else None
    elif not channel.get("type", "").startswith("Direct"):
        thread.name = f"{guild.get('name')} #{thread.name}"


def user_key(user_id: object) -> str | None:
    """Every deleted account has one and the same id, which must not make them one person."""
    return str(user_id) if str(user_id).isdigit() and str(user_id) != _DELETED_USER else None


def _message(thread: Thread, entry: Json) -> Found:
    author = entry["author"]
    if author.get("isBot"):
        return Skip.BOT
    key = user_key(author.get("id"))
    thread.members.add(author["name"])
    if key:
        thread.aliases.setdefault(key, set()).update((author["name"], author.get("nickname") or author["name"]))
    if entry.get("type", "Default") not in _TYPED:
        return Skip.SYSTEM
    if not (text := without_quotes(entry.get("content") or "")):
        return Skip.FORWARD if entry.get("content") or entry.get("forwardedMessage") else Skip.MEDIA
    return Message(thread, author["name"], text, datetime.fromisoformat(entry["timestamp"]), str(entry["id"]), key)
