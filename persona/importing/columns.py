"""Rows with named columns, as CSV and JSON Lines both have."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime, time, timedelta, timezone
from functools import cache, cached_property
from typing import Any

from memory.text.folding import fold
from persona.importing import dates
from persona.importing.locales import day_periods, hour_of_day
from persona.importing.source import Source
from persona.importing.values import GENERIC, ME, DateOrder, Found, Message, Skip, Thread, UnreadableFile
from persona.resources import lines

Row = Mapping[str, Any]
"""Cells by their role, as `columns.txt` lists them."""
Rows = Callable[[], Iterable[tuple[int, Row]]]
"""Gives the rows with their line numbers, each time it is called."""

_NAMES = {role: names.split() for role, names in (line.split(":") for line in lines("importing/columns.txt"))}
_CLOCK = re.compile(
    r"(?:(?<![\d.:+-])|(?<=\d-)(?=\d\d?:\d\d))(?:(?P<before>[ap]m)\s*)?(?P<hour>\d\d?)[:h](?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?\s*(?P<after>[ap]\.?\s?m\b\.?)?"
    r"\s*(?P<utc>Z|UTC|GMT)?\s*(?P<offset>[+-]\d\d?(?::?\d\d)?(?![\d/.-]))?",
    re.IGNORECASE,
)
_DOTTED_CLOCK = re.compile(r"(?<=\d{2}[ ,T]) ?(\d\d?)\.(\d\d)(?:\.(\d\d))?(?![\d.])")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_EXCEL_EPOCH = datetime(1899, 12, 30)
_SENT = {"sent", "outgoing", "out"}
_YES = {"1", "1.0", "true", "yes", "y", *_SENT}


@cache
def roles(columns: tuple[str, ...]) -> dict[str, str]:
    """The column that plays each role. Empty unless there are a sender and a text."""
    plain = {re.sub(r"[\W_]", "", column).casefold(): column for column in reversed(columns)}
    found = {role: next((plain[name] for name in names if name in plain), None) for role, names in _NAMES.items()}
    chosen = {role: column for role, column in found.items() if column is not None}
    return chosen if "text" in chosen and ("sender" in chosen or "mine" in chosen) else {}


def missing_column(source: Source) -> str | None:
    """`sender` or `text`, if the file would be a table of messages but for that column."""
    first = source.head.lstrip().partition("\n")[0][:2000]
    names = re.findall(r'"(\w+)"\s*:', first) if first.startswith("{") else re.split(r"[,;\t|]", first)
    lacking = [role for role in ("sender", "text") if roles((*names, role))]
    return lacking[0] if len(lacking) == 1 and len(names) > 1 else None


def messages(source: Source, rows: Rows) -> Iterator[Found]:
    threads = _Threads(rows)
    settled: dates.Settled | None = None
    for number, row in rows():
        if row.get("text") in (None, ""):
            yield Skip.EMPTY
            continue
        mine = _cell(row.get("mine")).casefold() in _YES
        sender = _cell(row.get("sender")) or (ME if _cell(row.get("type")).casefold() in _SENT else "")
        if not (mine or sender or "mine" in row):
            yield Skip.SYSTEM
            continue
        thread, stamp = threads.of(row, sender), _stamp(row)
        moment = _standard_time(stamp)
        if stamp and not moment:
            if settled is None:
                settled = _settle(rows, source.date_order)
                yield from filter(None, [settled.note])
            thread.dates = "assumed" if settled.note else "certain"
            if not (moment := _spelled_time(stamp, settled)):
                raise UnreadableFile(f"has {stamp[:40]!r} for a time on line {number}: write it like 2024-12-31 18:30")
        if "mine" in row:
            thread.owner_key = ME
        sender = ME if mine else sender or thread.name or "Them"
        yield Message(thread, sender, _text(row["text"]), moment, _cell(row.get("id")) or None, ME if mine else None)


class _Threads:
    """The chat of each row. Without a column for it, what was written to different people must still stay apart."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._threads: dict[object, Thread] = {}

    def of(self, row: Row, sender: str) -> Thread:
        key, name, members = self._by_name(row, sender)
        has_several, can_split = self._addressed.get(key, (False, False)) if "address" in row else (False, False)
        thread = self._thread((key, _address(row)) if can_split else key, name)
        thread.members.update(members)
        thread.group = (has_several and not can_split) or None  # Nobody is shown what may be someone else's.
        return thread

    def _by_name(self, row: Row, sender: str) -> tuple[object, str, tuple[str, ...]]:
        """What tells the row's chat from others, its name, and who is known to be in it."""
        name, key = _cell(row.get("chat")), _cell(row.get("chat_id"))
        if name or key:
            return (_spelling(name, row), key), name or key, ()
        if "mine" in row and (other := _cell(row.get("other"))):
            return _spelling(other, row), other, ()
        if (to := _cell(row.get("to"))) and to in self._senders:
            return frozenset((sender, to)), "", (sender, to)
        return to, to, ()  # A group, someone who never answers, or the file's one chat.

    @cached_property
    def _addressed(self) -> dict[object, tuple[bool, bool]]:
        """For each chat without an id: whether a name in it has several addresses, and each row says whose it is."""
        chats: defaultdict[object, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for _, row in self._rows():
            if not _cell(row.get("chat_id")) and row.get("text") not in (None, ""):
                sender = _cell(row.get("sender"))
                chats[self._by_name(row, sender)[0]][_spelling(sender, row)].add(_address(row))
        found = {}
        for key, senders in chats.items():
            if any(len(addresses - {""}) > 1 for addresses in senders.values()):
                # An address that both sides have is the other person's. Otherwise it is the sender's own.
                is_of_chat = len(senders) <= 2 and set.intersection(*senders.values())
                found[key] = True, bool(is_of_chat) and "" not in set.union(*senders.values())
        return found

    @cached_property
    def _senders(self) -> set[str]:
        return {_cell(row.get("sender")) for _, row in self._rows()}

    def _thread(self, key: object, name: str) -> Thread:
        if key not in self._threads:
            self._threads[key] = Thread(GENERIC, name)
        return self._threads[key]


def _spelling(name: str, row: Row) -> str:
    """Where addresses tell people apart, a name's case, accents and full stop do not."""
    return fold(name).rstrip(".") if "address" in row else name


def _address(row: Row) -> str:
    """A phone number by its last nine digits, which are the same with and without a country code."""
    address = _cell(row.get("address")).casefold()
    return re.sub(r"\D", "", address)[-9:] if re.fullmatch(r"[\d\s()+./-]+", address) else address


def _cell(value: object) -> str:
    if isinstance(value, dict):
        value = value.get("name") or value.get("username") or value.get("id")
    return "" if value is None else str(value).strip()


def _text(value: object) -> str:
    if isinstance(value, list):
        return "".join(map(_text, value))
    return _text(value.get("text", "")) if isinstance(value, dict) else str(value)


def _stamp(row: Row) -> str:
    """Date and time may stand in two columns."""
    day, clock = _cell(row.get("date")), _cell(row.get("time"))
    if day and clock and len(re.findall(r"\d+", _split(clock)[0])) < 2 and not _NUMBER.fullmatch(clock):
        return f"{day} {clock}"
    return clock or day


def _standard_time(stamp: str) -> datetime | None:
    """ISO 8601, a spreadsheet's day number, or the time since 1970 in seconds or any thousandth of them."""
    try:
        if not _NUMBER.fullmatch(stamp) or (len(stamp) == 8 and stamp.isdigit()):
            return datetime.fromisoformat(stamp) if not re.search(r"[ T]\d\d\.\d", stamp) else None
        if re.fullmatch(r"(19|20)\d{12}", stamp):
            return datetime.strptime(stamp, "%Y%m%d%H%M%S")
        number = float(stamp.replace(",", "."))
        if 20_000 < number < 80_000:
            return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
        while 1e11 < number < math.inf:
            number /= 1000
        return datetime.fromtimestamp(number, UTC)
    except (ValueError, OverflowError):
        return None


def _split(stamp: str) -> tuple[str, re.Match[str] | None]:
    """The date's part, and the clock's."""
    stamp = (
        stamp if ":" in stamp else _DOTTED_CLOCK.sub(lambda dots: " " + ":".join(filter(None, dots.groups())), stamp)
    )
    clock = _CLOCK.search(stamp)
    return (f"{stamp[: clock.start()]} {stamp[clock.end() :]}" if clock else stamp).strip(" ,T-"), clock


def _settle(rows: Rows, wanted: DateOrder | None) -> dates.Settled:
    spellings: list[str] = []
    twelve_hours = False
    for _, row in rows():
        if (stamp := _stamp(row)) and not _standard_time(stamp):
            day, clock = _split(stamp)
            twelve_hours |= bool(clock and clock["after"])
            if spellings[-1:] != [day]:
                spellings.append(day)
    usual: list[DateOrder] = ["dmy"] if "." in spellings[0] else ["mdy", "dmy"] if twelve_hours else ["dmy", "mdy"]
    return dates.settle(spellings, wanted, usual, in_order=False)


def _spelled_time(stamp: str, settled: dates.Settled) -> datetime | None:
    spelling, clock = _split(stamp)
    if not (day := settled.days.get(spelling)):
        return None
    if not clock:
        return datetime.combine(day, time())
    period = clock["before"] or clock["after"] or ""
    zone = UTC if clock["utc"] else None
    if offset := re.fullmatch(r"([+-])(\d\d?):?(\d\d)?", clock["offset"] or ""):
        zone = timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    hour = hour_of_day(int(clock["hour"]), day_periods([period])[period])
    fraction = int((clock["fraction"] or "").ljust(6, "0")[:6])
    try:
        return datetime.combine(day, time(hour, int(clock["minute"]), int(clock["second"] or 0), fraction), zone)
    except ValueError:
        return None
