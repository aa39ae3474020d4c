"""A message as the habits see it: clauses of words, each closed by a mark and perhaps by emoji."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

Feeling = Literal["grave", "down", "uneasy", "glad", "plain"]
Seen = tuple[str, str]
"""One observation: a habit's name, with any narrower contexts after `/`, and what the owner did."""

DASHES = frozenset({"-", "--", "–", "—"})
PAUSES = DASHES | {",", ";", "、"}
"""Marks inside a sentence."""
BANDS = ("tiny", "short", "medium", "long", "huge")


@dataclass(slots=True)
class Word:
    text: str
    key: str
    """In lower case, with a straight apostrophe. Empty for what must stay as it is: a link, code, a number."""
    gap: str = " "
    """The space before it."""
    name: bool = False
    """Its capital is its own, not the sentence's."""
    laugh: bool = False

    @property
    def can_be_followed(self) -> bool:
        """Nothing is added after code, or after a colon that leads to something."""
        return bool(self.key) or not self.text.endswith(("```", ":", ";", "{", "}"))

    def respell(self, key: str) -> None:
        """Become another word, keeping a first capital."""
        capital = self.text[:1].isupper() and (self.key[:2] not in ("i", "i'") or key[0] == "i")
        self.text, self.key = key[0].upper() + key[1:] if capital else key, key


@dataclass(slots=True)
class Clause:
    words: list[Word] = field(default_factory=list)
    mark: str = ""
    faces: list[str] = field(default_factory=list)
    """The emoji and emoticons after it."""
    mark_gap: str = ""
    face_gap: str = " "
    spliced: bool = False
    """Its comma stands for a full stop, or its dots for a comma, so the mark may not be dropped or hardened."""

    @property
    def size(self) -> int:
        return sum(max(1, len(word.text) // 2) if is_unspaced(word.key) else _counts(word) for word in self.words)

    @property
    def letters(self) -> int:
        """With spaces. A link counts as one long word."""
        return sum(1 + (len(word.text) if word.key else min(len(word.text), 12)) for word in self.words)

    @property
    def asks(self) -> bool:
        return "?" in self.mark

    @property
    def ends_sentence(self) -> bool:
        return bool(self.faces) or (bool(self.mark) and self.mark not in PAUSES)

    def replace(self, start: int, count: int, phrase: str) -> int:
        """Put a phrase in the place of `count` words, and return how many words it has."""
        first, *rest = phrase.split()
        self.words[start].respell(first)
        self.words[start + 1 : start + count] = [Word(key, key) for key in rest]
        return 1 + len(rest)

    def prepend(self, word: Word) -> None:
        word.gap, self.words[0].gap = self.words[0].gap, " "
        self.words.insert(0, word)

    def key(self, index: int) -> str:
        """A word's key, `#` for a protected word, and nothing beyond either end."""
        return (self.words[index].key or "#") if 0 <= index < len(self.words) else ""


@dataclass(slots=True)
class Message:
    clauses: list[Clause]
    english: bool = False
    feeling: Feeling = "plain"
    size: int = field(init=False)
    letters: int = field(init=False)
    """Its words and their length, as counted when it was read or split off."""
    follows: bool | None = None
    """It is not the first of its burst. None where bursts cannot be told."""
    midway: bool = False
    """It goes on with a sentence that the bubble before it began."""
    wide: bool = False
    """Its marks are the full-width ones of Chinese and Japanese."""

    def __post_init__(self) -> None:
        self.size = sum(clause.size for clause in self.clauses)
        self.letters = sum(clause.letters for clause in self.clauses)

    @property
    def words(self) -> list[Word]:
        return [word for clause in self.clauses for word in clause.words]

    @property
    def band(self) -> str:
        return band(self.letters)

    @property
    def language(self) -> str:
        return "english" if self.english else "other"

    def sentences(self) -> Iterator[list[Clause]]:
        start = 0
        for end, clause in enumerate(self.clauses, 1):
            if clause.ends_sentence or end == len(self.clauses):
                if any(part.words for part in self.clauses[start:end]):
                    yield self.clauses[start:end]
                start = end

    def __str__(self) -> str:
        parts = []
        for clause in self.clauses:
            parts += [word.gap + word.text for word in clause.words]
            if clause.mark:
                wide = self.wide and clause.words and is_unspaced(clause.words[-1].key)
                parts.append(clause.mark_gap + (_widen(clause.mark) if wide else clause.mark))
            if clause.faces:
                joint = " " if any(face[0].isascii() for face in clause.faces) else ""
                parts.append(clause.face_gap + joint.join(clause.faces))
        return "".join(parts).strip()


@dataclass(slots=True)
class Draft:
    """A reply on its way through the habits."""

    bubbles: list[Message]
    grave: bool
    """It tells or answers bad news."""
    sombre: bool
    """It is grave, or some part of it or of what it answers is low."""
    doubtful: bool
    """No list holds all bad news, and much of the rest is something that did not happen."""
    care: float
    """One throw from 0 to 1 for the whole reply, so that capitals and apostrophes come and go together."""

    def __str__(self) -> str:
        return "\n".join(map(str, self.bubbles))


def band(letters: int) -> str:
    """Most habits depend on a message's length, so they are counted apart in these bands."""
    return BANDS[bisect((16, 34, 60, 120), letters)]


def yes(happened: object) -> str:
    return "yes" if happened else "no"


def is_dots(mark: str) -> bool:
    return mark.startswith(("..", "…"))


def is_unspaced(text: str) -> bool:
    """Chinese or Japanese, where a run of characters is many words."""
    return "\u3040" <= text[:1] <= "\u30ff" or "\u3400" <= text[:1] <= "\u9fff"


def _counts(word: Word) -> bool:
    return len(word.text) > 1 or word.text.isalnum()


def _widen(mark: str) -> str:
    return mark if ".." in mark else mark.translate(str.maketrans(",.?!;~", "，。？！；～"))
