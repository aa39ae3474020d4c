"""DiscordChatExporter's CSV. It has no column for the kind of message, so generated ones are known by their wording."""

import re
from collections.abc import Iterator
from functools import partial

from persona.importing import columns
from persona.importing.formats.discord_json import user_key
from persona.importing.markup import without_quotes
from persona.importing.source import Source
from persona.importing.tables import Table, find_table
from persona.importing.values import Found, Message, Skip, Thread
from persona.resources import lines

NAME = "Discord"

_GENERATED = re.compile("|".join(lines("importing/discord-generated.txt")))
_FILE_NAME = re.compile(r"(?P<guild>.+?) - (?:.+ - )?(?P<channel>.+?) \[(?P<id>\d+)\].*")


def recognises(source: Source) -> bool:
    return find_table(source, _is_header) is not None


def read(source: Source) -> Iterator[Found]:
    table = find_table(source, _is_header)
    assert table
    thread = Thread("discord")
    if named := _FILE_NAME.fullmatch(source.name):
        thread.key, thread.name = named["id"], named["channel"]
        if named["guild"] == "Direct Messages":
            thread.other = thread.name
        else:
            thread.group, thread.name = True, f"{named['guild']} #{thread.name}"
    for found in columns.messages(source, partial(_rows, table)):
        if not isinstance(found, Message):
            yield Skip.MEDIA if found is Skip.EMPTY else found
            continue
        thread.members.add(found.sender)
        if _GENERATED.fullmatch(found.text):
            yield Skip.SYSTEM
        else:
            yield Message(thread, found.sender, without_quotes(found.text), found.time, None, user_key(found.id))


def _is_header(names: tuple[str, ...]) -> bool:
    return {"author", "date", "content", "attachments"} <= set(names)


def _rows(table: Table) -> Iterator[tuple[int, columns.Row]]:
    """The author's id travels as `id`, since the messages have none."""
    cells = {"sender": "author", "time": "date", "text": "content", "id": "authorid"}
    for number, row in table.rows():
        yield number, {role: row.get(name) for role, name in cells.items()}
