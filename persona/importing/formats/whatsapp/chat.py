"""Splits an export into messages, and works out whose chat it is."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache

from persona.importing.formats.whatsapp.bodies import LRM, RLM, Bodies, attached_file, is_known_placeholder
from persona.importing.formats.whatsapp.headers import Clock, Style, style_of
from persona.importing.markup import joined
from persona.importing.source import Source
from persona.importing.values import Claim, Found, Message, Skip, Thread, Unreadable
from persona.resources import lines

_TITLE_LINES = 10
_LONGEST_NAME = 100
_SHORTEST_NOTICE = 45
_LONGEST_MESSAGE_LINES = 20_000
_QUOTES = re.compile('["“”„«»「」]')
_QUOTED = re.compile('["“„«「].+["”“»」]')
_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]|^~\\s")
_TITLES = [re.compile(pattern) for pattern in lines("importing/whatsapp-file-names.txt")]
_YOURSELF = re.compile(r"\((?:You|Tú|Du|Vous|Você|Tu|Jij|Вы)\)$")


def recognises(source: Source) -> bool:
    return _style(source) is not None


def read(source: Source) -> Iterator[Found]:
    style = _style(source)
    assert style
    signs: set[str] = set()
    clock = Clock(_survey(source, style, signs), source.date_order)
    marks = (LRM + RLM if RLM in signs else LRM) if style.ios else ""
    bodies = Bodies(marks, "known language" in signs)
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
        typed = bodies.typed(body, flagged)
        if typed is Skip.SYSTEM:
            # iOS opens a chat with its notice on encryption, in the chat's own name: a person's, or the group's.
            if not thread.members and len(body) >= _SHORTEST_NOTICE:
                announced = author
            if f"“{announced}”" in body:
                thread.group = True
        else:
            senders.add(author)
        thread.members.add(author)
        if typed is not body and (name := attached_file(body)):
            yield Claim(name)
        yield typed if isinstance(typed, Skip) else Message(thread, author, typed, time)
    _describe(thread, _title(source), announced, senders)


def _style(source: Source) -> Style | None:
    start = [line for line in source.head[:20_000].split("\n") if line.strip()][:_TITLE_LINES]
    return next(filter(None, map(style_of, start)), None)


def _survey(source: Source, style: Style, signs: set[str]) -> Iterator[re.Match[str]]:
    """The headers, noting on the way which mark the file uses and whether its language is known."""
    own = foreign = 0
    for line in source.lines():
        if header := style.match(line):
            own += 1
            if line[0] == RLM or (own == 1 and RLM in line):
                signs.add(RLM)
            if (own < 3 or line.endswith(">\n")) and is_known_placeholder(line.rpartition(": ")[2]):
                signs.add("known language")
            yield header
        elif line[:1].isdigit() or line[:1] == "[":
            foreign += style_of(line) is not None
    if foreign > max(own, 200):
        raise Unreadable("joins exports whose dates are written in different ways: import each as a file of its own")


def _entries(source: Source, style: Style, clock: Clock) -> Iterator[tuple[datetime, bool, str]]:
    """Each entry's time, whether a mark led its line, and all that follows the header."""
    started: datetime | None = None
    flagged = False
    parts: list[str] = []
    for line in source.lines():
        if (header := style.match(line)) and (time := clock.time(header)):
            if started:
                yield started, flagged, joined(parts)
            started, flagged, parts = time, line[0] in (LRM, RLM), [line[header.end() :]]
        else:
            parts.append(line)
            if len(parts) > _LONGEST_MESSAGE_LINES:
                raise Unreadable("stops being a WhatsApp chat partway through: export it again")
    if not started:
        raise Unreadable("has no date that exists: export it again")
    if len(parts) > 1 and not parts[-1].endswith("\n") and _is_half_a_header(parts[-1], style, source):
        raise Unreadable("is cut short in its last line: export or copy it again")
    yield started, flagged, joined(parts)


def _is_half_a_header(line: str, style: Style, source: Source) -> bool:
    """A whole date and the start of a time. A date alone could be typed."""
    first = next(filter(None, map(style.match, source.head.split("\n"))))
    outline, cut = (re.sub(r"\d+", "0", text.lstrip(LRM)) for text in (first[0], line))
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
    if len(name) > _LONGEST_NAME or len(_QUOTES.findall(name)) % 2:
        return None
    return " ".join(_INVISIBLE.sub("", name.lstrip(LRM + RLM)).split()) or None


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
