"""The whole store as JSON Lines, and back: a header, a line for each row and each of the owner's files, an end."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

from memory.database import FORMAT_VERSION, Database
from memory.values import StoreError

HEADER_KEY = "persona_export"
# Indexes and caches are made again. Of `meta`, only the salt belongs to the persona rather than to one machine.
_LEFT_OUT = ("keywords", "vectors", "pages", "traces", "meta", "sqlite_stat")
FILES = {"card.md": "card.md", "style.toml": "style.toml", "routes.toml": "routes.restored.toml"}
"""The owner's own files, and where each is restored. Routes can run programs, so no import switches them on."""


def is_export(first_line: str | bytes) -> bool:
    try:
        return HEADER_KEY in json.loads(first_line).keys()  # noqa: SIM118
    except (ValueError, AttributeError, RecursionError):
        return False


def export(database: Database) -> Iterator[str]:
    """The lines, without their ends. They show one moment, whatever is written meanwhile."""
    with closing(sqlite3.connect(database.path)) as snapshot:
        snapshot.execute("BEGIN")
        yield json.dumps({HEADER_KEY: FORMAT_VERSION, "salt": database.meta("salt").hex()})
        for table, columns in _tables(database).items():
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


def restore(database: Database, lines: Iterable[str | bytes], *, dry_run: bool) -> int:
    """Fill an empty store, and return how many items that added."""
    records = (json.loads(line) for line in lines if line.strip())
    try:
        with database.transaction():
            header = next(records)
            if header[HEADER_KEY] > FORMAT_VERSION:
                raise StoreError("This export was written by a newer Persona: upgrade to restore it.")
            if database.value("SELECT EXISTS (SELECT 1 FROM items) OR EXISTS (SELECT 1 FROM forgotten)"):
                _expect_nothing_new(database, header, records)
                return 0
            database.set_meta("salt", bytes.fromhex(header["salt"])[:64])
            files = _fill(database, records)
            count: int = database.value("SELECT count(*) FROM items")
            if dry_run:
                database.connection.rollback()
                return count
            # Before the commit: a restore that has been committed is not done again, whatever it still lacks.
            for path, text in files.items():
                path.write_text(text, encoding="utf-8", errors="replace")
            return count
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError, StopIteration, *_REFUSED) as error:
        raise StoreError("This export is damaged or cut short, so nothing was restored: export it again.") from error


_REFUSED = (sqlite3.IntegrityError, sqlite3.ProgrammingError)


def _fill(database: Database, records: Iterator[Any]) -> dict[Path, str]:
    tables = _tables(database)
    files: dict[Path, str] = {}
    database.execute("PRAGMA defer_foreign_keys = ON")
    for table in tables.keys() - {"sqlite_sequence"}:
        database.execute(f"DELETE FROM {table}")
    for record in records:
        if "end" in record:
            if next(records, None) or database.value("PRAGMA foreign_key_check"):
                break
            return files
        if "file" in record:
            files[database.path.with_name(FILES[record["file"]])] = str(record["text"])
        elif record["table"] == "sqlite_sequence":  # Keys are never reused, even those of what was forgotten.
            used = database.value("DELETE FROM sqlite_sequence WHERE name = ? RETURNING seq", [record["name"]])
            database.execute(
                "INSERT INTO sqlite_sequence VALUES (?, ?)", [record["name"], max(record["seq"], used or 0)]
            )
        else:
            if record["table"] == "items":
                _check_item(record)
            columns = [column for column in tables[record["table"]] if column in record]
            database.execute(
                f"INSERT INTO {record['table']} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})",
                [_value(record[column]) for column in columns],
            )
    raise ValueError("The export does not end as it should.")


def _check_item(record: Any) -> None:
    """SQLite takes a value of any type, which would fail only when it is read."""
    if not isinstance(record["text"], str) or not isinstance(record["sender"], str):
        raise TypeError("An item's text and sender are strings.")
    if record["time"] is not None:
        datetime.fromisoformat(record["time"])


def _expect_nothing_new(database: Database, header: Any, records: Iterator[Any]) -> None:
    """Restoring a persona onto itself changes nothing. Two that differ cannot be merged: their keys clash."""
    known = (
        "SELECT 1 FROM items WHERE chat_id = ?1 AND identity = ?2 "
        "UNION ALL SELECT 1 FROM forgotten WHERE chat_id = ?1 AND identity = ?2"
    )
    messages = (record for record in records if record.get("table") == "items" and record["identity"])
    if header["salt"] != database.meta("salt").hex() or not all(
        database.value(known, [message["chat_id"], _value(message["identity"])]) for message in messages
    ):
        raise StoreError(
            "An export is restored whole, and this persona already has a history of its own: "
            "set PERSONA_HOME to a new folder and import it there."
        )


def _value(value: Any) -> Any:
    return bytes.fromhex(value["hex"]) if isinstance(value, dict) else value


def _tables(database: Database) -> dict[str, list[str]]:
    """Each table's columns, read from the schema so that a new table is exported without being named here."""
    names = database.column("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name = 'sqlite_sequence'")
    return {
        name: database.column("SELECT name FROM pragma_table_info(?) WHERE name != 'indexed'", [name])
        for name in names
        if not name.startswith(_LEFT_OUT)
    }
