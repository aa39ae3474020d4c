"""Erases items for good, with all that was drawn from them."""

import json
import sqlite3
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from memory.search.index import POLL_SECONDS, Index
from memory.store.database import Database
from memory.store.identity import Identities
from memory.store.owner_names import forget_names
from memory.store.redactions import hidden_key
from memory.store.writer import DEPENDANTS, withdraw
from memory.text.folding import Phrase
from memory.text.secrets import mask
from memory.values import StoreError

PATIENCE_SECONDS = 10
_NO_ROOM = (
    "That is forgotten, but the disk has no room to wipe its traces from the files: "
    "free some space, and the next command will."
)
_LISTED = "(SELECT value FROM json_each(:refs))"


@dataclass(frozen=True)
class Erased:
    """What `forget` did. The items are out of every view, even while bytes of them linger."""

    count: int
    text_lingers: bool = False
    """Another process was still reading the database's log."""
    vectors_linger: bool = False
    """The index's holder has not answered yet, or its server is down."""


def matching(database: Database, phrase: Phrase) -> list[int]:
    return [ref for ref, text in database.execute("SELECT ref, text FROM items") if phrase.is_in(text)]


def with_dependants(database: Database, refs: Collection[int]) -> list[int]:
    return database.column(f"{DEPENDANTS} SELECT ref FROM items WHERE ref IN dependants", _values(refs))


def forget(database: Database, refs: Collection[int], chats: Collection[int]) -> int:
    """Take items, which include their dependants, and chats out of the store. It is part of a transaction."""
    doomed = _values(refs)
    senders = database.execute(f"SELECT DISTINCT sender, style FROM items WHERE ref IN {_LISTED}", doomed).fetchall()
    database.connection.create_function("words", 1, Identities(database.meta("salt")).words)
    database.execute(
        "INSERT OR IGNORE INTO forgotten SELECT chat_id, identity, words(text), time, at FROM items "
        f"WHERE ref IN {_LISTED} AND identity IS NOT NULL",
        doomed,
    )
    database.execute(  # A message that waits for its answer keeps the one that it quotes.
        "UPDATE heard SET extras = json_remove(extras, '$.quoted') WHERE state IS NOT NULL AND EXISTS ("
        f"SELECT 1 FROM items WHERE ref IN {_LISTED} AND instr(text, json_extract(extras, '$.quoted')))",
        doomed,
    )
    database.execute(f"INSERT OR IGNORE INTO erased_vectors SELECT ref FROM items WHERE ref IN {_LISTED}", doomed)
    if count := database.execute(f"DELETE FROM items WHERE ref IN {_LISTED}", doomed).rowcount:
        database.execute("DELETE FROM traces")  # A trace also quotes what the model was not shown.
        database.execute("UPDATE outbox SET quote = ''")
    if own_names := {sender for sender, style in senders if style}:
        database.execute("UPDATE meta SET value = value + 1 WHERE key = 'style erasures'")
        forget_names(database, own_names.intersection(database.column("SELECT name FROM owner_names")))
    for chat in chats:
        _unname(database, chat, [sender for sender, _ in senders])
    database.set_meta("forgettings", (database.meta("forgettings") or 0) + 1)
    return count


def wipe(database: Database, index: Index) -> Erased:
    """Take the bytes of what was forgotten out of the files."""
    try:
        text_gone = database.scrub(PATIENCE_SECONDS)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
            raise
        raise StoreError(_NO_ROOM) from error
    index.erase()
    deadline = time.monotonic() + PATIENCE_SECONDS
    while index.owes_erasure and index.held_elsewhere and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS / 5)
        index.erase()
    return Erased(0, not text_gone, index.owes_erasure)


def finish(database: Database, index: Index) -> None:
    """Complete a `forget` that was cut short."""
    with suppress(sqlite3.OperationalError):  # A full disk must not keep the store from opening.
        database.scrub(PATIENCE_SECONDS / 5)
        index.erase()


def revise(database: Database, ref: int, text: str) -> None:
    """Put a message's new text in place of the old. Facts drawn from it go; the replies that it got stay."""
    with database.transaction():
        if database.execute("UPDATE items SET text = ?1 WHERE ref = ?2 AND text != ?1", [mask(text), ref]).rowcount:
            stale = "SELECT ref FROM items WHERE ref IN dependants AND kind != 'message'"
            for drawn in database.column(f"{DEPENDANTS} {stale}", _values([ref])):
                withdraw(database, drawn)


def _unname(database: Database, chat: int, senders: list[str]) -> None:
    """Leave of a chat only what keeps a repeated import out, and the names of those also met elsewhere."""
    platform, key, live, peer = database.execute(
        "SELECT platform, key, live, peer FROM chats WHERE id = ?", [chat]
    ).fetchone()
    # A live chat keeps the platform's id, and with it who is let in or blocked.
    key = hidden_key(database, key) if key and not live else key
    database.execute("DELETE FROM outbox WHERE chat_id = ?", [chat])
    database.execute("UPDATE chats SET name = '', key = ?, peer = NULL, paired_with = NULL WHERE id = ?", [key, chat])
    database.execute(
        "DELETE FROM accounts WHERE id NOT IN (SELECT peer FROM chats WHERE peer IS NOT NULL) "
        "AND (id = :peer OR seen_in = :chat OR platform = :platform AND seen_in IS NULL "
        "AND name IN (SELECT value FROM json_each(:senders) EXCEPT SELECT sender FROM items))",
        {"peer": peer, "chat": chat, "platform": platform, "senders": json.dumps(senders)},
    )
    database.execute("DELETE FROM contacts WHERE id NOT IN (SELECT contact_id FROM accounts)")
    database.execute(
        "UPDATE contacts SET name = (SELECT name FROM accounts WHERE contact_id = contacts.id) "
        "WHERE name NOT IN (SELECT name FROM accounts WHERE contact_id = contacts.id)"
    )


def _values(refs: Collection[int]) -> dict[str, str]:
    return {"refs": json.dumps(list(refs))}
