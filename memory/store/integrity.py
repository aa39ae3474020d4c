"""Looks for damage in the store."""

import sqlite3

from memory.store.database import Database


def damage(database: Database) -> str:
    """The first damage found, or nothing. Reads the whole file."""
    try:
        if (verdict := database.value("PRAGMA integrity_check(1)")) != "ok":
            return str(verdict).split("\n")[-1]
        if table := database.value("PRAGMA foreign_key_check"):
            return f"a row of {table} refers to one that is gone"
        database.execute("INSERT INTO keywords (keywords) VALUES ('integrity-check')")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
        return str(error)
    return ""
