"""Messenger's and Instagram's JSON, and Messenger's separate download of encrypted chats."""

import re
from collections.abc import Iterator

from persona.importing.dates import from_epoch
from persona.importing.json_stream import Document, Json
from persona.importing.source import Source
from persona.importing.values import Claim, Found, Message, Skip, Thread, UnreadableFile
from persona.resources import lines

NAME = "Messenger, Instagram"

_SIGNS = re.compile(r'"(?:sender_name|senderName|thread_path|threadName)"\s*:')
_GENERATED = re.compile("|".join(lines("importing/messenger-generated.txt")))
_REACTION = re.compile(r"Reacted \S{1,16} to your message ?|Liked a message")
_TYPED_KINDS = {"generic", "text", "share", "link", "media"}
_NOTICES = {"Audio call ended", "Video chat ended", "This poll is no longer available."}
_BOTS = {"Meta AI"}


def recognises(source: Source) -> bool:
    head = source.head.lstrip()
    return head.startswith("{") and bool(re.search(r'"messages"\s*:\s*\[', head) and _SIGNS.search(head))


def read(source: Source) -> Iterator[Found]:
    parts = source.neighbours(r"message_\d+\.json")
    yield from (Claim(part.name) for part in parts)
    thread = Thread("meta")  # Only its path tells Instagram's file from Messenger's, and a moved file is the same chat.
    first: Json = {}
    for part in parts:
        document = Document(part)
        for _, entry in document.messages():
            yield _message(thread, entry)
        first = first or document.root
        if any(document.root.get(key) != first.get(key) for key in ("title", "thread_path")):
            raise UnreadableFile(
                f"is numbered like {part.name}, which is another chat: keep each chat in its own folder"
            )
    _describe(thread, first)


def repaired(text: str) -> str:
    """Meta writes each UTF-8 byte as a character of its own, in most of its downloads."""
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:
        return text


def _message(thread: Thread, entry: Json) -> Found:
    sender = repaired(entry.get("sender_name") or entry.get("senderName") or "Unknown user")
    text = repaired(entry.get("content") or entry.get("text") or "")
    thread.members.add(sender)
    if entry.get("is_unsent") or entry.get("isUnsent"):
        return Skip.DELETED
    if "call_duration" in entry or str(entry.get("type") or "text").lower() not in _TYPED_KINDS:
        return Skip.SYSTEM
    if not text:
        return Skip.MEDIA
    if _REACTION.fullmatch(text):
        return Skip.REACTION
    if _announces_a_share(text, entry):
        return Skip.FORWARD
    if _is_generated(text, sender):
        return Skip.SYSTEM
    if sender in _BOTS:
        return Skip.BOT
    milliseconds = entry["timestamp_ms"] if "timestamp_ms" in entry else entry["timestamp"]
    return Message(thread, sender, text.removesuffix(" (edited)"), from_epoch(int(milliseconds) / 1000))


def _announces_a_share(text: str, entry: Json) -> bool:
    """In any language: a short sentence beside a share, where a typed message would hold the link itself."""
    share = entry.get("share")
    if not isinstance(share, dict):
        return False
    is_sentence = text.endswith((".", "。")) and not text[0].islower() and len(text.split()) <= 8
    return (is_sentence and "://" not in text and "www." not in text) or text == repaired(share.get("share_text") or "")


def _is_generated(text: str, sender: str) -> bool:
    """Such a line starts with `You`, or with the name of the one who did it. Instagram leaves out the full stop."""
    names = (sender, sender.partition(" ")[0])
    for actor in (*names, "You", "A contact", "The"):
        if text.startswith(f"{actor} "):
            deed = text[len(actor) + 1 :]
            if _GENERATED.fullmatch(deed) or (actor in names and _GENERATED.fullmatch(f"{deed}.")):
                return True
    return text in _NOTICES


def _describe(thread: Thread, root: Json) -> None:
    people = root.get("participants") or []
    listed = {repaired(person if isinstance(person, str) else person["name"]) for person in people}
    thread.members = (thread.members - _BOTS) | listed
    thread.name = repaired(root.get("title") or re.sub(r"_\d+$", "", root.get("threadName") or ""))
    folder = (root.get("thread_path") or "").rpartition("/")[2]
    # The folder is the name at the time of the download, then the chat's id.
    thread.key = number[1] if (number := re.search(r"(?:^|_)(\d{6,})$", folder)) else None
    titled = thread.name and len(thread.members) == 2 and thread.name not in thread.members
    if len(thread.members) > 2 or "joinable_mode" in root or root.get("thread_type") == "RegularGroup" or titled:
        thread.group = True
    else:
        thread.other = thread.name or None
        thread.skip = (
            Skip.BOT if thread.name in _BOTS else Skip.SELF if thread.members == {thread.name} == listed else None
        )
