"""Reads dates and times as any locale spells them, and settles the order of day and month once for a file."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cache
from itertools import pairwise

from persona.importing.locales import month_numbers, plain
from persona.importing.values import DateOrder, ImportNote, UnreadableFile

_ORDERS: dict[DateOrder, tuple[int, int, int]] = {"dmy": (2, 1, 0), "mdy": (2, 0, 1), "ymd": (0, 1, 2)}
"""The positions of year, month and day."""
_IN_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_JAPANESE_ERAS = {"R": 2018, "令和": 2018, "H": 1988, "平成": 1988}
_ERA = re.compile(rf"({'|'.join(_JAPANESE_ERAS)}) ?\d")
_BUDDHIST_OFFSET, _TAIWAN_OFFSET = 543, 1911
_LONGEST_NUMBER = 8
_YEARS = range(1990, date.today().year + 2)


@dataclass(frozen=True)
class Settled:
    days: dict[str, date | None]
    """By their spelling. None where it is no date."""
    note: ImportNote | None
    """Says what was assumed, if anything had to be."""


def settle(
    spellings: Sequence[str], wanted: DateOrder | None, usual: Sequence[DateOrder], *, in_order: bool = True
) -> Settled:
    """Read a file's dates, given in its order: valid dates decide first, then the fewest steps back in time.

    `usual` holds the orders in which dates that look like these are ever written, likeliest first.
    A table may be sorted in any way, so it is not `in_order`.
    """
    distinct = set(spellings)
    readings = {order: {text: read_date(text, order) for text in distinct} for order in _ORDERS}
    invalid = {order: sum(day is None for day in days.values()) for order, days in readings.items()}
    if wanted:
        if invalid[wanted] > min(invalid.values()):
            example = next(text for text in spellings if not readings[wanted][text])
            raise UnreadableFile(f"has the date {example!r}, which is not {_IN_WORDS[wanted]}: leave --date-order out")
        return Settled(readings[wanted], None)

    def faults(order: DateOrder) -> tuple[int, int, bool, int]:
        days = [day for text in spellings if (day := readings[order][text])]
        unlikely = sum(day.year not in _YEARS for day in days)
        return invalid[order], unlikely, order not in usual and not any(invalid.values()), _steps_back(days) * in_order

    ranked = sorted(_ORDERS, key=lambda order: (faults(order), [*usual, order].index(order)))
    best = readings[ranked[0]]
    rivals = [order for order in usual if faults(order) == faults(ranked[0]) and readings[order] != best]
    if not rivals:
        return Settled(best, None)
    example = next(text for text in spellings if best[text] != readings[rivals[0]][text])
    return Settled(
        best,
        ImportNote(
            f"does not show the order of day and month, so {example} was assumed to be {best[example]} "
            f"({_IN_WORDS[ranked[0]]}): if that is wrong, import it again with --date-order {rivals[0]}"
        ),
    )


def from_epoch(seconds: float) -> datetime:
    """As `fromtimestamp`, whose error for a time out of range depends on the system."""
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)


def _steps_back(days: Iterable[date]) -> int:
    return sum(later < earlier for earlier, later in pairwise(days))


@cache
def _fields(text: str) -> tuple[list[str], int | None]:
    numbers = re.findall(r"\d+", text)
    if len(numbers) != 2:
        return numbers, None
    months = [month_numbers(plain(word)) for word in re.findall(r"[^\s\d,./-]+", text)]
    return numbers, next(filter(None, months), None)


def read_date(text: str, order: DateOrder) -> date | None:
    numbers, month = _fields(text)
    if any(len(number) > _LONGEST_NUMBER for number in numbers):
        return None
    era = _ERA.search(text) if not month else None
    if month:
        year, day = numbers if len(numbers[0]) > 2 else numbers[::-1]
    elif len(numbers) == 3:
        order = "ymd" if len(numbers[0]) > 2 or (era and era.start() == 0) else order
        year, month_number, day = (numbers[position] for position in _ORDERS[order])
        month = int(month_number)
    else:
        return None
    try:
        if era:
            return date(int(year) + _JAPANESE_ERAS[era[1]], month, int(day))
        return _in_its_calendar(int(year), month, int(day), text)
    except (ValueError, OverflowError):
        return None


def _in_its_calendar(year: int, month: int, day: int, text: str) -> date:
    """In the years in which people have texted, the calendars' numbers lie far apart."""
    if year < 100:
        year += 2500 if 52 <= year <= 85 or "BE" in text else 1900 if year > 85 else 2000
    if year > 2400:
        return date(year - _BUDDHIST_OFFSET, month, day)
    if year < 200:
        return date(year + _TAIWAN_OFFSET, month, day)
    if 1380 <= year < 1425:
        import jdatetime

        solar: date = jdatetime.date(year, month, day).togregorian()
        return solar
    if 1425 <= year < 1500:
        from hijridate import Hijri

        return date(*Hijri(year, month, day).to_gregorian().datetuple())
    return date(year, month, day)
