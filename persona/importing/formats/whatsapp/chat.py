"""Splits an export into messages, and works out whose chat it is."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache

from persona.importing.formats.whatsapp.bodies import LRM, RLM, Bodies, attached_file, shows_english
from persona.importing.formats.whatsapp.headers import Clock, Style, read_clock, style_of
from persona.importing.markup import without_blank_end
from persona.importing.source import MAX_LINE, Source
from persona.importing.values import Claim, Found, Message, Skip, Thread, UnreadableFile
from persona.resources import lines

_TITLE_LINES = 10
_LONGEST_NAME = 100
_SHORTEST_NOTICE = 45
_MARKS = LRM + RLM
_BOT = "Meta AI"
_BLOCK = 1 << 16
_LONGEST_MESSAGE = 200_000
_MOST_PASTED = 500
_NO_CHAT = "stops being one WhatsApp chat partway through: export it again, and keep each export in a file of its own"
_QUOTES = re.compile('["“”„«»「」]')
_INCHES = re.compile(r'(?<=\d)["”]$')
_OPEN_SINGLE_QUOTE = re.compile(r"(?:\S+ ){3,}['‘‚][^'‘’]*")
_QUOTED = re.compile('["“„«「].+["”“»」]')
_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]|^~\\s")
_TITLES = [re.compile(pattern) for pattern in lines("importing/whatsapp-file-names.txt")]
_YOURSELF = re.compile(r"\((?:You|Tú|Du|Vous|Você|Tu|Jij|Вы)\)$")


def recognises(source: Source) -> bool:
    return _style(source) is not None


def read(source: Source) -> Iterator[Found]:
    style = _style(source)
    assert style
    clock = read_clock(style, _blocks(source), source.date_order)
    bodies = _bodies(source, style)
    thread = Thread("whatsapp", dates="assumed" if clock.note else "certain")
    yield from filter(None, [clock.note])
    announced: str | None = None
    senders: set[str] = set()
    for time, flagged, line in _entries(source, style, clock):
        author, body = _split(line)
        if author is None:
            if _QUOTED.search(line):  # Only groups have titles to quote.
                thread.group = True
            yield Skip.SYSTEM
            continue
        if author == _BOT:
            thread.skip = Skip.BOT
            yield Skip.BOT
            continue
        typed = bodies.typed(body, flagged)
        if typed is body:
            senders.add(author)
            yield Message(thread, author, body, time)
            continue
        if typed is Skip.SYSTEM:
            # iOS opens a chat with its notice on encryption, in the chat's own name: a person's, or the group's.
            if not (thread.members or senders) and len(body) >= _SHORTEST_NOTICE:
                announced = author
            if f"“{announced}”" in body:
                thread.group = True
            thread.members.add(author)
        else:
            senders.add(author)
        if name := attached_file(body):
            yield Claim(name, attached=True)
        yield typed if isinstance(typed, Skip) else Message(thread, author, typed, time)
    thread.members |= senders
    if not thread.members and not thread.skip and style.example.rstrip().endswith(":"):
        raise UnreadableFile("has times, but not as WhatsApp writes them: save it as CSV with time, sender and text")
    title = _title(source)
    if len(thread.members) > 1 or title not in (None, _BOT):  # The bot was only called into a chat between people.
        thread.skip = None
    _describe(thread, title, announced, senders)


def _style(source: Source) -> Style | None:
    start = [line for line in source.head[:20_000].split("\n") if line.strip()][:_TITLE_LINES]
    return next(filter(None, map(style_of, start)), None)


def _blocks(source: Source) -> Iterator[str]:
    """Whole lines, each led by a line end instead of followed by one."""
    with source.text() as text:
        while block := text.read(_BLOCK):
            rest = text.readline(MAX_LINE)
            if len(rest) == MAX_LINE:
                raise UnreadableFile(_NO_CHAT)
            yield "\n" + (block + rest).removesuffix("\n")


def _bodies(source: Source, style: Style) -> Bodies:
    """The first lines show which mark the file uses, and whether the app was set to English."""
    start = source.head.split("\n")
    first = next(line for line in start if style.example in line)
    uses_rlm = RLM in first or f"\n{RLM}[" in source.head
    marks = "" if not style.ios else _MARKS if uses_rlm else LRM
    telling = [*start[:_TITLE_LINES], *(line for line in start if line.endswith(">"))]
    english = any(shows_english(line.rpartition(": ")[2]) for line in telling)
    return Bodies(marks, any(f": {mark}" in source.head for mark in marks), english)


def _entries(source: Source, style: Style, clock: Clock) -> Iterator[tuple[datetime, bool, str]]:
    """Each entry's time, whether a mark led its line, and all that follows the header."""
    started: datetime | None = None
    flagged, text = False, ""
    days, hours = clock.days, clock.hours
    for block in _blocks(source):
        before, columns, texts = style.columns(block, "whole", "date", "gap", "tail", "hour", "minute", "second")
        text += before
        for header, date, gap, tail, hour, minute, second, following in zip(*columns, texts, strict=True):
            try:
                year, month, day = days[date, gap, bool(second)]
                time = datetime(year, month, day, hours[gap, tail, hour], int(minute), int(second) if second else 0)
            except (KeyError, ValueError):  # It only looks like a header.
                text = _checked(f"{text}\n{header}{following}")
                continue
            if started:
                yield started, flagged, _whole(text) if "\n" in text else text
            started, flagged, text = time, header[0] in _MARKS, following
        _checked(text)
    if not started:
        raise UnreadableFile("has no date that exists: export it again")
    if "\n" in text and _is_half_a_header(text.rpartition("\n")[2], style):
        raise UnreadableFile("is cut short in its last line: export or copy it again")
    yield started, flagged, _whole(text)


def _checked(text: str) -> str:
    if len(text) > _LONGEST_MESSAGE:
        raise UnreadableFile(_NO_CHAT)
    return text


def _whole(text: str) -> str:
    """A message of several lines. One that holds hundreds of headers is no pasted chat, but a second export."""
    if text.count("\n") > _MOST_PASTED and sum(map(bool, map(style_of, text.split("\n")))) > _MOST_PASTED:
        raise UnreadableFile(_NO_CHAT)
    return without_blank_end(text)


def _is_half_a_header(line: str, style: Style) -> bool:
    """A whole date and the start of a time. A date alone could be typed."""
    outline, cut = (re.sub(r"\d+", "0", text.lstrip(LRM)) for text in (style.example, line))
    return cut.count("0") > 3 and outline.startswith(cut)


def _split(line: str) -> tuple[str | None, str]:
    """The author and the body. A system line has no author, though the title that it quotes may hold a colon."""
    name, colon, body = line.partition(": ")
    if not colon:
        name, colon, body = line.partition(":\xa0")
    if not colon or "\n" in name:
        first, _, body = line.partition("\n")
        if not first.endswith(":"):
            return None, line
        name = first[:-1]
    return _author(name), body.lstrip("\n")


@lru_cache(maxsize=4096)
def _author(name: str) -> str | None:
    quotes = _QUOTES.findall(_INCHES.sub("", name))
    if len(name) > _LONGEST_NAME or len(quotes) % 2 or _OPEN_SINGLE_QUOTE.fullmatch(name):
        return None
    return " ".join(_INVISIBLE.sub("", name.lstrip(_MARKS)).split()) or None


def _title(source: Source) -> str | None:
    """The app names the file, or the zip around it, after the chat."""
    for name in (source.place.name, source.place.parent.name):
        stem = " ".join(_INVISIBLE.sub("", re.sub(r"(?: ?\(\d+\))?(?:\.txt|\.zip)*$", "", name)).split())
        if found := next(filter(None, (title.fullmatch(stem) for title in _TITLES)), None):
            return found[1]
    return None


def _describe(thread: Thread, title: str | None, announced: str | None, senders: set[str]) -> None:
    if len(thread.members) > 2 or (title and len(thread.members) == 2 and not _among(title, thread.members)):
        thread.group = True
    if thread.group:
        thread.name = title or (announced if announced and announced not in senders else "")
        return
    thread.other = (_among(title, thread.members) or title) if title else announced
    # A name that never sends anything may be a group's, so it does not show that the one who does is the owner.
    thread.members -= {announced} - senders
    if title and (_YOURSELF.search(title) or title == "You"):
        thread.skip = Skip.SELF


def _among(title: str, names: set[str]) -> str | None:
    """File systems drop or replace some of a name's characters, and a second download gets a number."""

    def letters(name: str) -> str:
        return re.sub(r"[\W_]", "", name) or name

    titles = (letters(title), letters(re.sub(r"[ -]\d\d?$", "", title)))
    return next((name for wanted in titles for name in sorted(names) if letters(name) == wanted), None)
