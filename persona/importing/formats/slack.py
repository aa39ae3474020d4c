"""A Slack workspace's export: a folder for each channel, a file for each day."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from persona.importing.dates import from_epoch
from persona.importing.json_stream import Document, Json, load
from persona.importing.markup import without_quotes
from persona.importing.source import Source
from persona.importing.values import Claim, Found, Message, Skip, Thread

NAME = "Slack"

_USERS = ("users.json", "org_users.json")
_CHANNELS = ("channels.json", "groups.json", "mpims.json", "dms.json")
_TYPED = {None, "thread_broadcast", "file_share", "me_message"}
_MARKUP = re.compile(r"<([@#!]?)([^<>|]+)(?:\|([^<>]*))?>")


@dataclass(frozen=True)
class Workspace:
    users: dict[str, Json]
    channels: dict[str, Json]
    """By id and by name, since a folder goes by either."""


def recognises(source: Source) -> bool:
    head = source.head.lstrip()
    signs = (r'"ts"\s*:\s*"\d+\.\d+"', r'"type"\s*:\s*"message"')
    return head.startswith("[") and all(re.search(sign, head) for sign in signs)


def read(source: Source) -> Iterator[Found]:
    days = source.neighbours(r"\d{4}-\d\d-\d\d\.json")
    yield from (Claim(day.name) for day in days)
    yield from (Claim(f"../{name}") for name in (*_USERS, *_CHANNELS, "integration_logs.json", "canvases.json"))
    workspace = _workspace(source)
    folder = source.folder.name
    channel = workspace.channels.get(folder, {})
    direct = bool(channel) and "name" not in channel and len(channel.get("members", ())) <= 2
    thread = Thread("slack", "" if direct else f"#{folder}", channel.get("id"), group=not direct)
    if direct:
        members = set(channel.get("members", ()))
        thread.members = {_name(workspace.users.get(member, {})) or member for member in members}
        with_bot = any(_is_bot(member, workspace) for member in members)
        thread.skip = Skip.BOT if with_bot else Skip.SELF if len(members) == 1 else None
    for day in days:
        for _, entry in Document(day).messages(None):
            yield _message(thread, entry, workspace)


def _workspace(source: Source) -> Workspace:
    def listed(names: tuple[str, ...]) -> list[Json]:
        return [entry for name in names for entry in load(source.near("..", name)) or []]

    root = f"slack {source.place.parent.parent}"
    if root not in source.shared:
        channels = {entry[key]: entry for entry in listed(_CHANNELS) for key in ("id", "name") if key in entry}
        source.shared[root] = Workspace({user["id"]: user for user in listed(_USERS)}, channels)
    workspace: Workspace = source.shared[root]
    return workspace


def _message(thread: Thread, entry: Json, workspace: Workspace) -> Found:
    key = entry.get("user")
    if "bot_id" in entry or entry.get("subtype") == "bot_message" or _is_bot(key, workspace):
        return Skip.BOT
    if not key or entry.get("subtype") not in _TYPED:
        return Skip.DELETED if entry.get("subtype") == "tombstone" else Skip.SYSTEM
    if not (text := without_quotes(_typed(entry.get("text") or "", workspace))):
        return Skip.FORWARD if entry.get("text") or entry.get("attachments") else Skip.MEDIA
    user: Json = workspace.users.get(key) or entry.get("user_profile") or {}
    thread.aliases[key] = {user.get("name") or key, user.get("profile", user).get("display_name") or key}
    return Message(thread, _name(user) or key, text, from_epoch(float(entry["ts"])), entry["ts"], key)


def _is_bot(key: str | None, workspace: Workspace) -> bool:
    return key == "USLACKBOT" or bool(workspace.users.get(key or "", {}).get("is_bot"))


def _name(user: Json) -> str:
    profile = user.get("profile", user)
    return user.get("real_name") or profile.get("real_name") or profile.get("display_name") or user.get("name") or ""


def _typed(text: str, workspace: Workspace) -> str:
    """Mentions and links as they were on the screen."""

    def shown(found: re.Match[str]) -> str:
        sign, target, label = found.groups()
        if sign == "@":
            return "@" + (_name(workspace.users.get(target, {})) or label or target)
        if sign == "#":
            return "#" + (label or workspace.channels.get(target, {}).get("name") or target)
        return "@" + target if sign and label in (None, "", target) else label or target

    return _MARKUP.sub(shown, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
