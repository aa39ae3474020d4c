"""The data package that Discord sends on request. It holds only the owner's side of each chat."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from persona.importing.formats.discord_json import user_key
from persona.importing.json_stream import Document, Json, load
from persona.importing.markup import without_quotes
from persona.importing.source import Source
from persona.importing.tables import find_table
from persona.importing.values import ME, Claim, Found, Message, Skip, Thread

NAME = "Discord data package"

_DIRECT = ("DM", 1)


def recognises(source: Source) -> bool:
    keys = all(re.search(rf'"{key}"\s*:', source.head[:10_000]) for key in ("ID", "Timestamp", "Contents"))
    return (keys and source.head.lstrip().startswith("[")) or find_table(source, _is_header) is not None


def read(source: Source) -> Iterator[Found]:
    yield from map(Claim, ("channel.json", "../index.json"))
    root = f"discord {source.place.parent.parent}"
    if root not in source.shared:
        source.shared[root] = _account(source), load(source.near("..", "index.json")) or {}
    (account_path, account), index = source.shared[root]
    yield Claim(account_path)
    thread = _thread(load(source.near("channel.json")) or {}, account, index)
    for entry in _entries(source):
        if text := without_quotes(entry.get("contents") or ""):
            time = datetime.fromisoformat(entry["timestamp"])
            time = time if time.tzinfo else time.replace(tzinfo=UTC)
            yield Message(thread, account.get("username") or ME, text, time, str(entry["id"]), thread.owner_key)
        else:
            yield Skip.MEDIA


def _is_header(names: tuple[str, ...]) -> bool:
    return set(names) == {"id", "timestamp", "contents", "attachments"}


def _entries(source: Source) -> Iterator[Json]:
    if table := find_table(source, _is_header):
        return (row for _, row in table.rows())
    return ({key.lower(): value for key, value in entry.items()} for _, entry in Document(source).messages(None))


def _account(source: Source) -> tuple[str, Json]:
    """The folders' names are translated, so each is looked into."""
    if source.near("..", "index.json"):
        for folder in source.folder.parent.parent.iterdir():
            path = f"../../{folder.name}/user.json"
            if "username" in (user := load(source.near(*path.split("/"))) or {}):
                return path, user
    return "user.json", {}


def _thread(channel: Json, account: Json, index: Json) -> Thread:
    thread = Thread("discord", key=str(channel["id"]) if "id" in channel else None)
    thread.owner_key = user_key(account.get("id")) or ME
    thread.aliases[thread.owner_key] = {account.get("global_name") or ME}
    listed = index.get(thread.key or "") or ""
    thread.group = channel.get("type") not in _DIRECT
    if thread.group:
        guild = (channel.get("guild") or {}).get("name")
        thread.name = f"{guild} #{channel.get('name')}" if guild else channel.get("name") or listed or "Discord"
    else:
        thread.name = re.sub(r"^Direct Message with |#0+$", "", listed) or "Unknown participant"
        others = [key for key in channel.get("recipients") or [] if str(key) != thread.owner_key]
        thread.other_key = user_key(others[0]) if len(others) == 1 else None
    return thread
