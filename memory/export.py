"""The whole store as JSON Lines: a header, a line for each row and each of the owner's files, an end."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing

from memory.store.bot_state import BotState
from memory.store.database import FORMAT_VERSION, Database
from memory.store.live_chats import Mode

HEADER_KEY = "persona_export"
# Indexes and caches are made again. Of `meta`, only the salt and `STATE` are not one machine's own.
_LEFT_OUT = ("keywords", "vectors", "pages", "traces", "meta", "sqlite_stat", "erased_vectors", "outbox")
STATE = ("paused", "status")
"""What the bots keep in `meta` that belongs to the persona."""
FILES = ("card.md", "style.toml", "routes.toml")


def is_export(first_line: str | bytes) -> bool:
    try:
        return HEADER_KEY in json.loads(first_line).keys()  # noqa: SIM118
    except (ValueError, AttributeError, RecursionError):
        return False


def export(database: Database, starting_mode: Mode) -> Iterator[str]:
    """The lines, without their ends. They show one moment, whatever is written meanwhile."""
    with closing(sqlite3.connect(database.path)) as snapshot:
        snapshot.execute("BEGIN")
        header = {HEADER_KEY: FORMAT_VERSION, "salt": database.meta("salt").hex(), "starting_mode": starting_mode}
        yield json.dumps(header | {name: BotState(database).get(name) for name in STATE})
        for table, columns in tables(database).items():
            for row in snapshot.execute(f"SELECT {', '.join(columns)} FROM {table}"):
                values = {
                    name: {"hex": v.hex()} if isinstance(v, bytes) else v for name, v in zip(columns, row, strict=True)
                }
                yield json.dumps({"table": table, **values}, ensure_ascii=False).translate(_LINE_BREAKS)
    for name in FILES:
        if (path := database.path.with_name(name)).is_file():
            yield json.dumps({"file": name, "text": path.read_text(encoding="utf-8-sig", errors="replace")})
    yield json.dumps({"end": True})


# Some readers end a line at these, and some terminals obey them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}


def tables(database: Database) -> dict[str, list[str]]:
    """Each table's columns, read from the schema so that a new table is exported without being named here."""
    names = database.column("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name = 'sqlite_sequence'")
    return {
        name: database.column("SELECT name FROM pragma_table_info(?) WHERE name != 'indexed'", [name])
        for name in names
        if not name.startswith(_LEFT_OUT)
    }
