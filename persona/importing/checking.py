"""In JSON and in SQLite, the file chooses each value's type. What a reader takes from one is checked here."""

from collections.abc import Iterable, Iterator
from itertools import chain

from persona.importing.values import Found, Message, Thread, UnreadableFile


def checked(entries: Iterable[Found]) -> Iterator[Found]:
    """Refuse a file that has a number or a list for a name, a text or an id. It would fail only while being stored."""
    threads: set[Thread] = set()
    for found in entries:
        if isinstance(found, Message):
            threads.add(found.thread)
            _expect(str, found.sender, found.text)
            _expect((str, type(None)), found.id, found.sender_key)
        yield found
    for thread in threads:  # A reader may fill them in last.
        _expect(str, thread.name, *thread.members, *thread.aliases, *chain(*thread.aliases.values()))
        _expect((str, type(None)), thread.key, thread.other, thread.other_key, thread.owner_key)


def _expect(kind: type | tuple[type, ...], *values: object) -> None:
    for value in values:
        if not isinstance(value, kind):
            raise UnreadableFile(f"has an entry that its app does not write ({value!r:.40} for text): export it again")
