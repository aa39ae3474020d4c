"""What the owner wants everyone to know just now. It lapses, since a stale one would be a lie."""

import re
from datetime import date, timedelta

from memory import Memory
from memory.store.bot_state import BotState
from memory.text.secrets import mask
from persona.live.context import BotContext

DEFAULT_DAYS = 7
_UNTIL = re.compile(r"\b(?:until|till|til|through|hasta)\b(.*)", re.IGNORECASE)
_HOUR = re.compile(r"\d+(?::\d\d)?\s*[ap]m\b|\d+:\d\d|\blas [\d:]+|\btonight\b", re.IGNORECASE)
_FOR = re.compile(
    r"\b(?:for|durante|por) (\d{1,3}|an?|one|two|una?|dos) (days?|días?|weeks?|semanas?|months?|mes)", re.I
)
_DAYS = {"d": 1, "w": 7, "s": 7, "m": 30}
_NEXT = {"next", "próximo", "próxima", "proximo", "proxima", "viene"}


def current(bot: BotContext) -> str:
    return status_on(bot.memory, bot.now().date())


def status_on(memory: Memory, day: date) -> str:
    text, last_day = BotState(memory.database).get("status", ["", ""])
    return str(text) if day.isoformat() <= last_day else ""


def announce(bot: BotContext, text: str) -> date:
    """Returns the last day on which it holds."""
    last_day = last_day_of(text, bot.now().date())
    bot.state.set("status", [mask(text), last_day.isoformat()])
    return last_day


def last_day_of(text: str, today: date) -> date:
    """The next day that fits what follows "until" or "for", in English or Spanish; otherwise a week from today."""
    from babel.dates import format_date

    until = _UNTIL.search(text)
    words = set(re.findall(r"[^\W\d]+|\d+", _HOUR.sub("", until[1].lower()))) if until else set()
    year = [today + timedelta(days) for days in range(366)]
    if words & {"tomorrow", "mañana"}:
        return year[1]
    if not until and (length := _FOR.search(text)):
        count = int(length[1]) if length[1].isdigit() else 1 + (length[1].lower() in ("two", "dos"))
        return year[min(365, count * _DAYS[length[2][0].lower()])]
    fitting = ahead = year[1:] if words & _NEXT else year
    for patterns in (["d"], ["MMMM", "MMM"], ["EEEE"]):
        named = [
            day
            for day in fitting
            if words & {format_date(day, pattern, locale).lower() for pattern in patterns for locale in ("en", "es")}
        ]
        fitting = named or fitting
    return fitting[0] if fitting is not ahead or (until and _HOUR.search(until[1])) else year[DEFAULT_DAYS]
