"""What the words in a date mean, from Babel's tables for every language."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cache

from babel import Locale, localedata

Hours = tuple[int, int]
"""From one hour up to another, perhaps across midnight."""

_AM, _PM = (0, 12), (12, 24)
_FIXED = {"am": _AM, "pm": _PM, "midnight": (0, 1), "noon": (12, 13)}
_ENGLISH = {"am": _AM, "pm": _PM}


def plain(word: str) -> str:
    """`p. m.` as `pm`."""
    return re.sub(r"[\s.,،\u200e\u200f]", "", word).casefold()


@cache
def _languages() -> list[Locale]:
    names = {name for name in localedata.locale_identifiers() if "_" not in name} - {"root", "en"}
    return [Locale.parse(name) for name in ["en", *sorted(names), "zh_Hant", "sr_Latn", "pt_PT", "de_CH"]]


def _months(locale: Locale) -> set[tuple[str, int]]:
    widths = (locale.months["format"][width] for width in ("abbreviated", "wide"))
    return {(plain(name), number) for names in widths for number, name in names.items()}


@cache
def _all_months() -> dict[str, int]:
    """Where languages disagree on a name, most of them win."""
    votes = Counter(month for locale in _languages() for month in _months(locale))
    return dict(month for month, _ in reversed(votes.most_common()))


@cache
def month_numbers(word: str) -> int | None:
    """English is tried alone first, since loading every language takes a second."""
    english = dict(_months(Locale("en"))) | {"sept": 9}
    if word in english or word in {
        plain(day) for days in Locale("en").days["format"].values() for day in days.values()
    }:
        return english.get(word)
    return _all_months().get(word) if len(word) > 2 else None


@cache
def _periods(locale: Locale) -> dict[str, Hours]:
    spans = dict(_FIXED)
    for period, rules in locale.day_period_rules.get(None, {}).items():
        for rule in rules:
            if "from" in rule:
                spans[period] = (rule["from"] // 3600, rule["before"] // 3600)
    names = [locale.day_periods["format"].get(width, {}) for width in ("narrow", "wide", "abbreviated")]
    found = [(period in ("am", "pm"), plain(name), period) for width in names for period, name in width.items()]
    return {name: spans[period] for _, name, period in sorted(found) if period in spans}


def day_periods(phrases: Collection[str]) -> dict[str, Hours | None]:
    """The hours that each phrase beside a time stands for, in the language that explains most of them."""
    english = {phrase: _period_in(phrase, _ENGLISH) for phrase in phrases}
    if all(hours or not plain(phrase) for phrase, hours in english.items()):
        return english
    readings = ({phrase: _period_in(phrase, _periods(locale)) for phrase in phrases} for locale in _languages())
    votes = Counter(tuple(reading.items()) for reading in readings)

    def merit(reading: tuple[tuple[str, Hours | None], ...]) -> tuple[int, int, int]:
        """Swedish `fm` is the whole morning, and Norwegian `fm` only its end: the wider sense is never wrong."""
        spans = [hours for _, hours in reading if hours]
        return len(spans), sum(hours in (_AM, _PM) for hours in spans), votes[reading]

    return dict(max(votes, key=merit))


def _period_in(phrase: str, periods: dict[str, Hours]) -> Hours | None:
    """A phrase can hold another word too, as in `klo ip.` or `at PM`."""
    words = phrase.split()
    tries = (plain("".join(words[start:])) for start in range(len(words)))
    return next((periods[word] for word in tries if word in periods), None)


def hour_of_day(hour: int, period: Hours | None) -> int:
    """On a 12-hour clock, the one of its two meanings that lies in or nearest to the period."""
    if period is None or hour > 12:
        return hour
    start, end = period
    middle = start + (end - start) % 24 / 2
    return min(hour % 12, hour % 12 + 12, key=lambda meant: abs((meant + 0.5 - middle + 12) % 24 - 12))
