"""JSON Lines, or one JSON list, with a sender and a text in each object: the neutral format."""

import json
import re
from collections.abc import Iterator
from functools import partial

from persona.importing import columns
from persona.importing.json_stream import Document, Json
from persona.importing.source import Source
from persona.importing.values import Found, UnreadableFile

NAME = "JSON Lines"

_FIRST_OBJECT = re.compile(r'\s*(?P<list>\[\s*|\{[^\[]*?"messages"\s*:\s*\[\s*)?(?=\{)')


def recognises(source: Source) -> bool:
    if not (start := _FIRST_OBJECT.match(source.head)):
        return False
    position = start.end()
    for _ in range(5):
        try:
            first, end = json.JSONDecoder().raw_decode(source.head, position)
        except (ValueError, RecursionError):
            return False
        if isinstance(first, dict) and columns.roles(tuple(first)):
            return True
        if (position := source.head.find("{", end)) < 0:
            break
    return False


def read(source: Source) -> Iterator[Found]:
    return columns.messages(source, partial(_rows, source))


def _rows(source: Source) -> Iterator[tuple[int, columns.Row]]:
    for number, entry in _objects(source):
        if roles := columns.roles(tuple(entry)):
            yield number, {role: entry[column] for role, column in roles.items()}
        elif columns.roles((*entry, "sender")):
            raise UnreadableFile(f"has a text without a sender in entry {number}: add the sender, or remove the entry")
        else:
            yield number, {}


def _objects(source: Source) -> Iterator[tuple[int, Json]]:
    start = _FIRST_OBJECT.match(source.head)
    if start and start["list"]:
        entries = Document(source).messages(None if start["list"].startswith("[") else "messages")
        yield from enumerate((entry for _, entry in entries), 1)
        return
    for number, line in enumerate(source.lines(), 1):
        if line.strip():
            try:
                entry = json.loads(line.lstrip("\ufeff"))
            except ValueError:
                entry = None
            if not isinstance(entry, dict):
                raise UnreadableFile(
                    f"is cut short or damaged on line {number}, which is no JSON object: mend that line"
                )
            yield number, entry
