"""What signal-export writes for each chat: `chat.md`, and `data.json` beside it."""

import json
import re
from collections.abc import Iterator
from datetime import datetime

from persona.importing.source import Source
from persona.importing.values import ME, Claim, Found, Message, Skip, Thread

NAME = "Signal"

_HEADER = re.compile(r"\[(\d{4}-\d\d-\d\d)(?: (\d\d:\d\d:\d\d)|,? (\d\d:\d\d))\] ([^:\n]+):(?: |$)")
_QUOTE = re.compile(r"\A\s*\n> .*?(?:\n\n|\Z)", re.DOTALL)
_EXTRAS = re.compile(r" {0,4}(?:\n\(- .* -\)|!?\[[^\[\]\n]{0,300}\]\((?:\./)?media/.{0,300}?\)(?= |$))", re.MULTILINE)
_DELETED = "(This message was deleted)"
_CALL = re.compile(r"(?:Incoming|Outgoing|Missed)(?: voice| video)? call(?: \(\w+\))?")


def recognises(source: Source) -> bool:
    first = source.head.lstrip().partition("\n")[0]
    if first.startswith("{"):
        return all(f'"{key}":' in first for key in ("date", "sender", "body", "quote"))
    if not (header := _HEADER.match(first)) or "\u200e" in source.head:
        return False
    # WhatsApp on iOS writes the same header in some countries, but always with seconds, and seldom two spaces after.
    padded = source.head.count("  \n") * 2 > source.head.count("\n[")
    return bool(header[3]) or source.name.endswith(".md") or padded or f"] {ME}: " in source.head


def read(source: Source) -> Iterator[Found]:
    in_its_folder = source.name in ("chat.md", "index.md", "data.json")
    thread = Thread("signal", source.folder.name if in_its_folder else "")
    thread.skip = Skip.SELF if thread.name.replace(" ", "").casefold() == "notetoself" else None
    is_json = source.head.lstrip().startswith("{")
    if in_its_folder:
        yield from map(Claim, ["index.html", "chat.md"] if is_json else ["index.html"])
    for time, sender, text in _records(source) if is_json else _markdown(source):
        thread.members.add(sender)
        if sender == ME:
            thread.owner_key = ME
        if text == _DELETED:
            yield Skip.DELETED
        elif _CALL.fullmatch(text):
            yield Skip.SYSTEM
        else:
            yield Message(thread, sender, text, time, None, ME if sender == ME else None) if text else Skip.MEDIA


def _records(source: Source) -> Iterator[tuple[datetime, str, str]]:
    for line in source.lines():
        if line.strip():
            record = json.loads(line)
            time = datetime.fromisoformat(record["date"]).replace(microsecond=0)
            yield time, record["sender"], (record["body"] or "").rstrip(" ")


def _markdown(source: Source) -> Iterator[tuple[datetime, str, str]]:
    header: re.Match[str] | None = None
    parts: list[str] = []
    for line in source.lines():
        if following := _HEADER.match(line):
            if header:
                yield _entry(header, parts)
            header, parts = following, [line[following.end() :]]
        else:
            parts.append(line)
    if header:
        yield _entry(header, parts)


def _entry(header: re.Match[str], parts: list[str]) -> tuple[datetime, str, str]:
    text = _EXTRAS.sub("", _QUOTE.sub("", "".join(parts)))
    return datetime.fromisoformat(f"{header[1]} {header[2] or header[3]}"), header[4], text.lstrip("\n").rstrip(" \n")
