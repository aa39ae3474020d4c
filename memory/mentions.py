"""Where a phrase can be in the store apart from the items' text: names, the status, and what waits to be sent."""

from memory.store.database import Database
from memory.store.redactions import hidden_key, redact
from memory.text.folding import Phrase

_IN_JSON = "EXISTS (SELECT 1 FROM json_tree({}) WHERE holds(atom))"
_IN_CHAT = "chat_id IS coalesce(:chat, chat_id)"
_COPIES = [
    # What it is to the owner, its table, the rows that hold the phrase, and how they lose it.
    (
        "a held reply",
        "held",
        f"{_IN_CHAT} AND ({_IN_JSON.format('bubbles')} OR reason LIKE '% %' AND holds(reason))",
        "",
    ),
    ("the reasons for a held reply", "held", f"{_IN_CHAT} AND {_IN_JSON.format('trace')}", "trace = '{}'"),
    ("the reasons for a reply", "traces", f"{_IN_CHAT} AND {_IN_JSON.format('trace')}", ""),
    ("a quote or a file's name", "heard", f"{_IN_CHAT} AND {_IN_JSON.format('extras')}", "extras = '{}'"),
    ("an unsent notice", "outbox", f"{_IN_CHAT} AND (holds(text || ' ' || quote) OR {_IN_JSON.format('buttons')})", ""),
    ("a cached page", "pages", ":chat IS NULL AND holds(url || ' ' || note)", ""),
    ("your status", "meta", ":chat IS NULL AND iif(key = 'live.status', holds(json_extract(value, '$[0]')), 0)", ""),
]
_NAMES = [("chats", "name"), ("accounts", "name"), ("contacts", "name"), ("items", "sender"), ("owner_names", "name")]
# The bots need a live chat's id to know who is let in or blocked.
_KEYS = {
    "chats": "NOT live",
    "accounts": "id NOT IN (SELECT peer FROM chats WHERE live AND peer IS NOT NULL)",
    "owner_names": "1",
}


def find(database: Database, phrase: Phrase, chat: int | None) -> list[str]:
    """In words for the owner. With `chat`, only what belongs to that chat counts, and no name does."""
    database.connection.create_function("holds", 1, phrase.is_in)
    found = [
        what
        for what, table, rows, _ in _COPIES
        if database.value(f"SELECT 1 FROM {table} WHERE {rows} LIMIT 1", {"chat": chat})
    ]
    names = [] if chat else sorted(_names(database, phrase) | _keys(database, phrase))
    return found + [f"the name {name!r}" for name in names]


def erase(database: Database, phrase: Phrase, chat: int | None) -> None:
    database.connection.create_function("holds", 1, phrase.is_in)
    for _, table, rows, change in _COPIES:
        action = f"UPDATE {table} SET {change}" if change else f"DELETE FROM {table}"
        database.execute(f"{action} WHERE {rows}", {"chat": chat})
    if chat:
        return
    for name in _names(database, phrase):
        redact(database, name, instead := phrase.redact(name))
        database.execute("DELETE FROM owner_names WHERE name = ?", [name])
        for table, column in _NAMES:
            database.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", [instead, name])
    for key in _keys(database, phrase):
        redact(database, key, instead := hidden_key(database, key))
        for table, rows in _KEYS.items():
            database.execute(f"UPDATE {table} SET key = ? WHERE key = ? AND {rows}", [instead, key])


def _names(database: Database, phrase: Phrase) -> set[str]:
    columns = (f"SELECT {column} FROM {table}" for table, column in _NAMES)
    return set(filter(phrase.is_in, database.column(" UNION ".join(columns))))


def _keys(database: Database, phrase: Phrase) -> set[str]:
    """Ids that spell something, as an e-mail address does. A number that merely has the phrase's digits is none."""
    columns = (f"SELECT key FROM {table} WHERE {rows} AND key NOT LIKE 'forgotten:%'" for table, rows in _KEYS.items())
    return {key for key in database.column(" UNION ".join(columns)) if phrase.is_in(key) and not key.isdigit()}
