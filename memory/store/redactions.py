"""Names from which a forgotten phrase was cut, so that no later export or message puts it back."""

import hashlib

from memory.store.database import Database


def redact(database: Database, name: str, instead: str) -> None:
    database.execute("UPDATE redactions SET name = ? WHERE name = ?", [instead, name])
    database.execute("INSERT OR REPLACE INTO redactions VALUES (?, ?)", [_digest(database, name), instead])


def redacted(database: Database, name: str) -> str:
    """What is stored for a name or an id: itself, unless a phrase in it was forgotten."""
    return str(database.value("SELECT name FROM redactions WHERE digest = ?", [_digest(database, name)]) or name)


def hidden_key(database: Database, key: str) -> str:
    """What a forgotten id becomes: enough to know it again, and no more."""
    return key if key.startswith("forgotten:") else f"forgotten:{_digest(database, key).hex()}"


def _digest(database: Database, text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), key=database.meta("salt"), digest_size=12).digest()
