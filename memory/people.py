"""Chats, accounts and contacts, and the pairings that say who is who."""

from typing import Any

from memory.database import Database
from memory.values import Account, Audience, Chat, ChatKind, Contact, StoreError

_CHATS = "SELECT id, platform, key, name, kind, live FROM chats"


def _chat(row: Any) -> Chat:
    return Chat(row[0], row[1], row[2], row[3], row[4], bool(row[5]))


class People:
    def __init__(self, database: Database) -> None:
        self._db = database

    def chats(self) -> list[Chat]:
        return [_chat(row) for row in self._db.execute(f"{_CHATS} ORDER BY id")]

    def chat(self, chat_id: int) -> Chat:
        return _chat(self._db.execute(f"{_CHATS} WHERE id = ?", [chat_id]).fetchone())

    def open_chat(
        self,
        platform: str,
        key: str | None,
        name: str,
        kind: ChatKind,
        *,
        live: bool,
        peer: Account | None = None,
    ) -> Chat:
        """The chat with this key, made if it is new. Without a key it is always new."""
        with self._db.transaction():
            chat_id = self._db.value(
                "INSERT INTO chats (platform, key, name, kind, live) VALUES (?, ?, ?, ?, ?) "
                "ON CONFLICT DO UPDATE SET name = excluded.name, kind = excluded.kind RETURNING id",
                [platform, key, name, kind, live],
            )
            if peer and kind == "direct":
                self._db.execute("UPDATE chats SET peer = ? WHERE id = ?", [self.account(peer, chat_id), chat_id])
        return self.chat(chat_id)

    def account(self, account: Account, chat_id: int) -> int:
        """An account's id. A new account is a new contact: a name never merges anyone."""
        seen_in = None if account.key else chat_id
        with self._db.transaction():
            found: int | None = self._db.value(
                "SELECT id FROM accounts WHERE (platform = ? AND key = ?) OR (seen_in = ? AND name = ?)",
                [account.platform, account.key, seen_in, account.name],
            )
            return found or int(
                self._db.value(
                    "INSERT INTO accounts (platform, key, name, seen_in, contact_id) "
                    "VALUES (?, ?, ?, ?, ?) RETURNING id",
                    [account.platform, account.key, account.name, seen_in, self._new_contact(account.name)],
                )
            )

    def contact_of(self, chat_id: int) -> Contact | None:
        """Who is on the other side of a direct chat."""
        row = self._db.execute(
            "SELECT contacts.id, contacts.name FROM chats JOIN accounts ON accounts.id = peer "
            "JOIN contacts ON contacts.id = contact_id WHERE chats.id = ? AND kind = 'direct'",
            [chat_id],
        ).fetchone()
        return Contact(*row) if row else None

    def contacts(self) -> list[Contact]:
        return [Contact(*row) for row in self._db.execute("SELECT id, name FROM contacts ORDER BY id")]

    def find_contact(self, name: str) -> Contact:
        """By `#id`, by name or by the start of one. Someone with a direct chat is meant before a namesake."""
        found = [contact for contact in self.contacts() if _names(name, contact, whole=True)]
        found = found or [contact for contact in self.contacts() if _names(name, contact, whole=False)]
        found = [contact for contact in found if self._direct_chats(contact.id)] or found
        if len(found) == 1:
            return found[0]
        if found:
            choices = ", ".join(f"'#{contact.id}' ({contact.name})" for contact in found[:10])
            raise StoreError(f"Several contacts are called {name!r}: use one of {choices}.")
        raise StoreError(f"No contact is called {name!r}: `persona people` lists them.")

    def find_chats(self, name: str) -> list[Chat]:
        """Every chat with this name, or the one with this `#id`."""
        chats = [chat for chat in self.chats() if chat.name]
        if found := [chat for chat in chats if _names(name, chat, whole=True)]:
            return found
        known = ", ".join(repr(chat.name) for chat in chats[:15])
        raise StoreError(f"No chat is called {name!r}: use one of {known}.")

    def visible_chats(self, audience: Audience) -> frozenset[int] | None:
        """The chats whose items an audience may be shown beside the public ones. None means everything."""
        if audience.kind == "owner":
            return None
        if audience.id is None:
            return frozenset()
        if audience.kind == "contact":
            return self._direct_chats(audience.id)
        kind, paired = self._db.execute("SELECT kind, paired_with FROM chats WHERE id = ?", [audience.id]).fetchone()
        if kind == "owner":
            return None
        if contact := self.contact_of(audience.id):
            return self._direct_chats(contact.id)
        # A thread has its channel's pairing, but neither is shown what is said in the other.
        paired = paired or self._db.value(
            "SELECT paired_with FROM doors JOIN chats ON id = parent WHERE chat_id = ?", [audience.id]
        )
        return frozenset({audience.id, paired or audience.id})

    def move_peer(self, chat_id: int, contact_id: int | None) -> None:
        """Say that a direct chat's account is this contact, or with None that it is someone of its own."""
        with self._db.transaction():
            account, name = self._db.execute(
                "SELECT peer, accounts.name FROM chats JOIN accounts ON accounts.id = peer WHERE chats.id = ?",
                [chat_id],
            ).fetchone()
            self._db.execute(
                "UPDATE accounts SET contact_id = ? WHERE id = ?", [contact_id or self._new_contact(name), account]
            )
            self._db.execute("DELETE FROM contacts WHERE id NOT IN (SELECT contact_id FROM accounts)")

    def _direct_chats(self, contact_id: int) -> frozenset[int]:
        return frozenset(
            self._db.column(
                "SELECT chats.id FROM accounts JOIN chats ON peer = accounts.id "
                "WHERE contact_id = ? AND kind = 'direct'",
                [contact_id],
            )
        )

    def _new_contact(self, name: str) -> int:
        return int(self._db.value("INSERT INTO contacts (name) VALUES (?) RETURNING id", [name]))


def _names(name: str, named: Chat | Contact, *, whole: bool) -> bool:
    label, name = named.name.casefold(), name.strip().casefold()
    return name in (label, f"#{named.id}") or (not whole and label.startswith(f"{name} "))
