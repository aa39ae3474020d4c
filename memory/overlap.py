"""Finds the stored chat of which an export is an earlier or a later copy, by the messages that they share."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain, islice

from memory.database import Database
from memory.identity import SAME_CONTENT, Entry
from memory.values import Chat

PLENTY = 10
"""This many shared messages are no coincidence."""

_FURTHEST_ZONE_SECONDS = 22 * 3600
_HOLDERS = (
    f"SELECT chat_id, at, ref FROM items WHERE {SAME_CONTENT} "
    f"UNION ALL SELECT chat_id, NULL, NULL FROM forgotten WHERE {SAME_CONTENT}"
)


@dataclass
class _Shared:
    """What an export has in common with one chat."""

    first: int
    last: int = 0
    """Positions in the export."""
    count: int = 0
    stored: int = 0
    """Those that have not been forgotten."""
    with_contact: bool = False
    earliest: tuple[float, int] | None = None
    latest: tuple[float, int] | None = None


def find_copy(database: Database, entries: Iterable[Entry], name: str, candidates: Iterable[Chat]) -> Chat | None:
    """The one of `candidates` that holds the same conversation as `entries`, if any does."""
    chats = {chat.id: chat for chat in candidates}
    if not chats:
        return None
    found: dict[int, _Shared] = {}
    total = 0
    rest = iter(entries)
    start = list(islice(rest, 2))
    # An undated message is identified with the one before it. The first has none, so it is evidence of nothing.
    headless = len(start) == 2 and not (start[0].at or start[0].said.id)
    for position, entry in enumerate(chain(start[headless:], rest)):
        total += 1
        for chat_id, at, ref in database.execute(_HOLDERS, entry.content_range):
            if chat_id in chats:
                shared = found.setdefault(chat_id, _Shared(position))
                shared.last = position
                shared.count += 1
                shared.with_contact |= entry.said.author == "contact"
                if ref:
                    shared.stored += 1
                    shared.earliest = min(shared.earliest or (at, ref), (at, ref))
                    shared.latest = max(shared.latest or (at, ref), (at, ref))
    for chat_id, shared in sorted(found.items(), key=lambda pair: -pair[1].count):
        before, between, after = _stored_around(database, chats[chat_id], shared)
        # A forgotten chat has no name.
        same_name = chats[chat_id].name == name or (not chats[chat_id].name and shared.with_contact)
        if _is_copy(shared, total, (max(0, before - headless), between, after), same_name):
            return chats[chat_id]
    return None


def clock_shift(database: Database, entries: Iterable[Entry], candidates: Iterable[Chat]) -> timedelta | None:
    """How far an export's times seem to lie from a stored copy's. A phone exports in the zone that it is in now."""
    chats = {chat.id for chat in candidates}
    shifts: Counter[int] = Counter()
    distinctive = (entry for entry in entries if len(entry.text) >= 15) if chats else ()
    for position, entry in enumerate(distinctive):
        if position < 100 or position % 50 == 0:
            twins = database.execute(
                "SELECT chat_id, round(at - ?1) FROM items WHERE at BETWEEN ?1 - ?2 AND ?1 + ?2 AND text = ?3",
                [entry.at, _FURTHEST_ZONE_SECONDS, entry.text],
            )
            shifts.update(int(shift) for chat, shift in twins if chat in chats and shift and shift % 900 == 0)
    return next((timedelta(seconds=shift) for shift, votes in shifts.most_common(1) if votes >= PLENTY / 2), None)


def _is_copy(shared: _Shared, total: int, stored: tuple[int, int, int], same_name: bool) -> bool:
    """Copies agree wherever both have messages. A greeting sent to two friends at once does not make them one."""
    before, between, after = stored
    if shared.count == total and (same_name or shared.with_contact or not (before or after)):
        return True
    needed = (1 if same_name else 3) if shared.with_contact else (2 if same_name else PLENTY)
    gaps = (shared.last - shared.first + 1 - shared.count, between - shared.stored)
    # Messages get deleted and edited, so with enough evidence only gaps on both sides disagree.
    conflicts = min(gaps) if shared.count >= (3 if same_name and shared.with_contact else PLENTY) else max(gaps)
    conflicts += min(shared.first, before) + min(total - 1 - shared.last, after)
    begins_with_it = same_name and not (shared.first or before or after)
    return (shared.count >= needed or begins_with_it) and conflicts * (4 if same_name else PLENTY) <= shared.count


def _stored_around(database: Database, chat: Chat, shared: _Shared) -> tuple[int, int, int]:
    """How many of the chat's messages lie before, among and after the shared ones."""
    if shared.earliest is None or shared.latest is None:
        return 0, 0, 0
    before, after, total = database.execute(
        "SELECT sum((at, ref) < (?, ?)), sum((at, ref) > (?, ?)), count(*) "
        "FROM items WHERE chat_id = ? AND kind = 'message'",
        [*shared.earliest, *shared.latest, chat.id],
    ).fetchone()
    return before, total - before - after, after
