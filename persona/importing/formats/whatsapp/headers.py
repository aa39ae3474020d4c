"""The date and time that start each message. A file has one style, and a line in any other is pasted text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from persona.importing import dates
from persona.importing.locales import day_periods, hour_of_day
from persona.importing.values import DateOrder, Note

_MARKS = "[\u200e\u200f\u061c\ufeff\u202a-\u202e]*"
_WORD = r"[^\W\d_][^\s\d,.:\]/-]{1,11}\.?"
_BETWEEN = rf"{_MARKS}[./-] ?{_MARKS}"
_NUMERIC = rf"(?:[RH]|令和|平成|民國)?\d{{1,4}}{_BETWEEN}\d\d?{_BETWEEN}\d{{1,4}}(?!\d)"
_IN_WORDS = (
    rf"(?:令和|平成|民國)?\d{{1,4}}[年년] ?\d\d?[月월] ?\d\d?[日일]"
    rf"|\d\d?\.?[ -](?:de )?{_WORD},?[ -](?:de )?(?:\d{{4}}|\d\d(?![\d:.]))|{_WORD} \d\d?, \d{{4}}"
)
_DATE = rf"(?P<date>(?:{_NUMERIC}|{_IN_WORDS})(?:\s(?:BE|AH|AP|[RH]\b|هـ|ه\u200d\.ش\.))?)"
_CLOCK = r"(?P<hour>\d\d?)(?:[:.]|\sh\s)(?P<minute>\d\d)(?:(?:[:.]|\smin\s)(?P<second>\d\d))?"
_GAP = r"(?P<gap>[^\d\n\[\]:]{1,24})"
_TAIL = r"(?P<tail>[^\d\n\t\[\]:,;–-]{0,24}?)"
_LAYOUTS = [
    re.compile(rf"{_MARKS}{opening}{_MARKS}{stamp}{closing}")
    for stamp in (_DATE + _GAP + _CLOCK + _TAIL, _CLOCK + _GAP + _DATE + "(?P<tail>)")
    for opening, closing in ((r"(?P<ios>\[)", r"\]\s?"), ("", r"\s[-–]\s"), ("(?P<ios>)", r":\s"))
]


@dataclass(frozen=True)
class Style:
    pattern: re.Pattern[str]
    ios: bool
    shape: tuple[object, ...]

    def match(self, line: str) -> re.Match[str] | None:
        found = self.pattern.match(line)
        return found if found and _shape(found["date"], found["gap"], not found["second"]) == self.shape else None


def style_of(line: str) -> Style | None:
    for layout in _LAYOUTS:
        if found := layout.match(line):
            shape = _shape(found["date"], found["gap"], not found["second"])
            return Style(layout, "ios" in layout.groupindex, shape)
    return None


@lru_cache(maxsize=1024)
def _shape(date: str, gap: str, to_the_minute: bool) -> tuple[object, ...]:
    """What stays the same through a file. Padding does not, and nor do the words."""
    separators = "" if len(re.findall(r"\d+", date)) < 3 else re.sub(r"[^./-]", "", date)
    return separators, bool(re.search(r"\d{4}", date)), "," in gap, to_the_minute


class Clock:
    """Turns a file's headers into times, having seen them all."""

    def __init__(self, headers: Iterable[re.Match[str]], wanted: DateOrder | None) -> None:
        spellings: list[str] = []
        stamps: set[tuple[str, str, str]] = set()
        for header in headers:
            stamps.add((header["gap"], header["tail"], header["hour"]))
            if not spellings or spellings[-1] != header["date"]:
                spellings.append(header["date"])
        phrases = {(gap, tail): tail if re.search(r"\w", tail) else gap for gap, tail, _ in stamps}
        # An hour past 12 shows that words such as `klo` or `Uhr` say nothing about the time of day.
        twelve_hours = all(int(hour) <= 12 for *_, hour in stamps)
        periods = day_periods(set(phrases.values())) if twelve_hours else {}
        self._hours = {
            (gap, tail, hour): hour_of_day(int(hour), periods.get(phrases[gap, tail])) for gap, tail, hour in stamps
        }
        settled = dates.settle(spellings, wanted, _usual_orders(spellings, phrases, any(periods.values())))
        self._days = settled.days
        self.note: Note | None = settled.note

    def time(self, header: re.Match[str]) -> datetime | None:
        """None if there is no such time, which makes the line typed text."""
        date, gap, tail, hour, minute, second = header.group("date", "gap", "tail", "hour", "minute", "second")
        if day := self._days[date]:
            try:
                return datetime(
                    day.year, day.month, day.day, self._hours[gap, tail, hour], int(minute), int(second or 0)
                )
            except ValueError:
                return None
        return None


def _usual_orders(spellings: list[str], phrases: Iterable[tuple[str, str]], twelve_hours: bool) -> list[DateOrder]:
    _, tail = min(phrases)
    if twelve_hours and not tail.strip():  # The day period leads in East Asia, where the year does too.
        return ["ymd", "dmy", "mdy"]
    if "/" not in spellings[0]:
        return ["ymd", "dmy"] if ". " in spellings[0] else ["dmy"]
    padded = any(re.search(r"(?<!\d)0\d/", spelling) for spelling in spellings)
    american = tail.strip() in ("AM", "PM") if twelve_hours else not re.search(r"\d{4}", spellings[0])
    unpadded = any(re.search(r"(?<!\d)\d/", spelling) for spelling in spellings)
    return ["mdy", "dmy"] if american and not padded and (twelve_hours or unpadded) else ["dmy", "mdy"]
