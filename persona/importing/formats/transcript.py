"""Plain text with `Name: text` on each line, and no times."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from persona.importing.markup import without_blank_end
from persona.importing.source import Source
from persona.importing.values import GENERIC, Found, Message, Thread, UnreadableFile
from persona.resources import lines

NAME = "Transcript"

_SPEAKER = re.compile(
    r"((?:[^\W\d_]|[@~\u2600-\u27bf\U0001f300-\U0001faff])[^\s:：,!?;=\"(){}<>/]{0,24}"
    r"(?:[ \xa0][^\s:：,!?;=\"{}<>/]{1,24}){0,3}|\+\d[\d ()-]{5,20}\d) ?(?::[ \t\xa0]|:$|：)"
)
_LABELS = frozenset(" ".join(lines("importing/labels.txt")).split())
_TITLE_LINES = 5
_LONGEST_MESSAGE_LINES = 20_000


def recognises(source: Source) -> bool:
    """Settings files and mail headers look alike, but in those nobody speaks twice."""
    start = [line for line in source.head.split("\n", 500)[:500] if line.strip()]
    speakers = _speakers(start)
    turns = [_speaker(line) in speakers for line in start]
    takes_turns = len(speakers) < sum(turns) or len(speakers) == len(start) == 2
    return "\0" not in source.head and any(turns[:_TITLE_LINES]) and takes_turns and sum(turns) * 4 >= len(start)


def read(source: Source) -> Iterator[Found]:
    speakers = _speakers(source.lines())
    thread = Thread(GENERIC)
    speaker: str | None = None
    parts: list[str] = []
    for line in source.lines():
        if (found := _SPEAKER.match(line)) and found[1] in speakers:
            if speaker:
                yield Message(thread, speaker, without_blank_end("".join(parts)).lstrip("\n"))
            speaker, parts = found[1], [line[found.end() :]]
        elif len(parts) < _LONGEST_MESSAGE_LINES:
            parts.append(line)
        else:
            raise UnreadableFile("stops being a transcript partway through: start each message with `Name: `")
    if speaker:
        yield Message(thread, speaker, without_blank_end("".join(parts)).lstrip("\n"))


def _speaker(line: str) -> str | None:
    found = _SPEAKER.match(line)
    return found[1] if found else None


def _speakers(text: Iterable[str]) -> set[str]:
    """A message's own lines can start with `Note:` or `one more thing:`, which are nobody."""
    counts = Counter(name for name in map(_speaker, text) if name)
    names = [name for name, _ in counts.most_common() if not _is_label(name)]
    often = max(2, counts.total() / 20)
    regular = {name for name in names if counts[name] > often}
    proper = {name for name in names if _is_proper(name)}
    if len(proper) >= 2 and names[0] in proper:
        return proper | regular
    return {*names[:2], *regular, *(name for name in names if counts[name] > 1 and " " not in name)}


def _is_label(name: str) -> bool:
    """`Note`, `Step 2` and `Note to self`, but not `So Yeon`."""
    first, *rest = name.split()
    has_surname = len(rest) == 1 and rest[0].istitle() and rest[0].casefold() not in _LABELS
    return first.casefold() in _LABELS and not has_surname


def _is_proper(name: str) -> bool:
    if not any(map(str.isalpha, name)):  # A phone number, but not `👉: this way`.
        return name[0] == "+"
    return not (name[0].islower() or name.split()[-1][0].islower()) or name == "me"
