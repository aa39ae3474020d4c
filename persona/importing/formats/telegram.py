"""Telegram Desktop's JSON, for one chat or a whole account."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, timezone
from functools import cache

from persona.importing.dates import from_epoch
from persona.importing.json_stream import Document, Json, is_one_object
from persona.importing.source import Source
from persona.importing.values import Found, Message, Skip, Thread

NAME = "Telegram"

_SIGNS = re.compile(
    r'"(?:personal_information|left_chats|date_unixtime|from_id|text_entities)"\s*:'
    r'|"type"\s*:\s*"(?:personal_chat|saved_messages|bot_chat|(?:private|public)_(?:(?:super)?group|channel))"'
    r'|"chats"\s*:\s*\{|"about"\s*:\s*"Here is the data you requested'
)
_LEFT_OUT = {
    "saved_messages": Skip.SELF,
    "bot_chat": Skip.BOT,
    "replies": Skip.SYSTEM,
    "verification_codes": Skip.SYSTEM,
    "private_channel": Skip.CHANNEL,
    "public_channel": Skip.CHANNEL,
}
# Telegram itself, which sends the login codes.
_SERVICE_ACCOUNTS = {"777000", "42777"}


def recognises(source: Source) -> bool:
    return is_one_object(source) and bool(_SIGNS.search(source.head))


def read(source: Source) -> Iterator[Found]:
    document = Document(source)
    chats: list[tuple[Json, Thread]] = []
    for chat, entry in document.messages():
        if not chats or chats[-1][0] is not chat:
            chats.append((chat, Thread("telegram")))
        found = _message(chats[-1][1], entry)
        if isinstance(found, Message) and not chats[-1][1].members:
            chats[-1][1].members.add(found.sender)
            chats[-1][1].skip = Skip.BOT if starts_a_bot(found.text) else None
        yield found
    owner = document.root.get("personal_information") or {}
    for chat, thread in chats:
        _describe(thread, chat, owner)


def starts_a_bot(first_text: str) -> bool:
    """Older exports, and the HTML ones, do not say that the other side is a bot."""
    return first_text.partition(" ")[0] == "/start"


def _message(thread: Thread, entry: Json) -> Found:
    if entry.get("type", "message") != "message":
        return Skip.SYSTEM
    if "forwarded_from" in entry:
        return Skip.FORWARD
    if "via_bot" in entry or "via_business_bot" in entry:
        return Skip.BOT
    text = entry.get("text") or ""
    if isinstance(text, list):
        typed = [part for part in text if isinstance(part, str) or part.get("type") != "blockquote"]
        joined = "".join(part if isinstance(part, str) else part["text"] for part in typed)
        text = joined if len(typed) == len(text) else joined.strip("\n")
    if not text:
        return Skip.MEDIA
    key = str(entry.get("from_id") or "").removeprefix("user") or None
    sender = entry.get("from") or "Deleted account"
    return Message(thread, sender, text, _time(entry), str(entry["id"]) if "id" in entry else None, key)


def _time(entry: Json) -> datetime | None:
    """`date` is the exporting computer's wall clock, and its distance from the epoch time is that computer's zone."""
    local = datetime.fromisoformat(entry["date"]) if "date" in entry else None
    if "date_unixtime" not in entry:
        return local
    seconds = int(entry["date_unixtime"])
    offset = round(local.replace(tzinfo=UTC).timestamp() - seconds) if local else 0
    if local and abs(offset) >= 86_400:
        return local
    return from_epoch(seconds).astimezone(_zone(offset))


@cache
def _zone(seconds: int) -> timezone:
    return timezone(timedelta(seconds=seconds))


def _describe(thread: Thread, chat: Json, owner: Json) -> None:
    """Ids are spelled as the Bot API gives them."""
    kind = chat.get("type") or ""
    number = str(chat["id"]) if "id" in chat else None
    thread.name = chat.get("name") or ""
    thread.skip = _LEFT_OUT.get(kind) or (None if "group" in kind else thread.skip)
    if "user_id" in owner:
        thread.owner_key = str(owner["user_id"])
        first, last = owner.get("first_name") or "", owner.get("last_name") or ""
        username = owner.get("username") or ""
        thread.aliases[thread.owner_key] = {first, f"{first} {last}", username, username.lstrip("@")}
    if kind == "personal_chat":
        thread.group, thread.other = False, thread.name or None
        thread.key = thread.other_key = number
        thread.skip = Skip.SYSTEM if number in _SERVICE_ACCOUNTS else thread.skip
    elif kind:
        thread.group = True
        thread.key = number and ("-100" if "super" in kind else "-") + number
