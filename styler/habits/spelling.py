"""Abbreviations and respellings, each against its long form: you or u, okay or k, going to or gonna."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from random import Random

from styler.lexicon import listed, rows
from styler.profile import Profile
from styler.text import Clause, Draft, Message, Seen, yes


@dataclass(frozen=True)
class Form:
    habit: str
    words: list[str]
    place: str
    ambiguous: bool
    short: bool


def measure(message: Message) -> Iterator[Seen]:
    if not message.english:
        return
    shortened = False
    for clause in message.clauses:
        for index, form in _find(clause):
            # A lone capital is a grade, a plan or a vitamin more often than a word.
            if not (form.ambiguous and index and clause.words[index].text[0].isupper()):
                shortened = shortened or form.short
                yield form.habit, " ".join(form.words)
    yield "abbreviations", yes(shortened)


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    chosen: dict[str, str | None] = {}
    for clause in (clause for bubble in draft.bubbles if bubble.english for clause in bubble.clauses):
        for index, form in reversed(list(_find(clause, profile))):
            word = clause.words[index]
            if form.ambiguous or (word.name and index and word.key not in listed("names")):
                continue
            # Only the "no" that answers a question can be "nah": not the one in "oh no".
            if form.habit == "spelling.no" and word is not draft.bubbles[0].words[0]:
                continue
            if form.habit not in chosen:
                chosen[form.habit] = _choose(form, profile, rng)
            if (spelling := chosen[form.habit]) and spelling.split() != form.words:
                clause.replace(index, len(form.words), spelling)
                word.name = False


@cache
def groups() -> dict[str, list[str]]:
    """Each habit's spellings, the long form first."""
    found: dict[str, list[str]] = {}
    for form in _forms():
        found.setdefault(form.habit, []).append(" ".join(form.words))
    return found


def rescale(profile: Profile, share: float) -> dict[str, dict[str, float]]:
    """New odds under which each word that the owner ever shortens is short this often."""
    short = {(form.habit, " ".join(form.words)) for form in _forms() if form.short}
    changed = {}
    for habit, (long, *_) in groups().items():
        odds = {form: weight for form, weight in profile.odds(habit).items() if (habit, form) in short}
        if odds:
            changed[habit] = {long: 1 - share} | {form: share * odds[form] / sum(odds.values()) for form in odds}
    return changed


def _choose(form: Form, profile: Profile, rng: Random) -> str | None:
    if form.short and not profile.odds(form.habit) and profile.rate("abbreviations", "no") > 0.97:
        return groups()[form.habit][0]
    # One "plan b" does not make someone who writes b for be.
    seen = profile.counts.get(form.habit, {})
    return profile.draw(form.habit, rng, lambda text: seen[text] > 1 or (form.habit, text) not in _ambiguous())


def _find(clause: Clause, profile: Profile | None = None) -> Iterator[tuple[int, Form]]:
    """The longest form at each place, with no overlaps. A phrase that `profile` has never seen is left to its words."""
    keys, starts, free = [word.key for word in clause.words], _by_first_word(), 0
    for index, key in enumerate(keys):
        if key in starts and index >= free:
            for form in starts[key]:
                end = index + len(form.words)
                if profile and end > index + 1 and not profile.odds(form.habit):
                    continue
                if keys[index:end] == form.words and (not form.place or _fits(form.place, clause, index, end)):
                    yield index, form
                    free = end
                    break


def _fits(place: str, clause: Clause, start: int, end: int) -> bool:
    before, after = clause.key(start - 1), clause.key(end)
    opens = not before or before in listed("interjections") or clause.words[start - 1].laugh
    closes = not after or clause.words[end].laugh
    return {
        "start": opens and after != "to",
        "end": closes and before not in listed("auxiliaries", "prepositions", "subjects", "determiners"),
        "alone": opens and closes,
        "reply": opens and after not in ("or", "of", "to", "with", "my", "no", "is"),
        "aside": (opens or closes) and after not in listed("prepositions") and (opens or before in ("it", "good")),
        "verb": after in listed("verbs", "adverbs"),
        "hedge": bool(after) and before in listed("auxiliaries", "subjects") | {"", "it's", "i'm", "its", "im", "just"},
    }[place] and not (place == "hedge" and before in ("that", "this"))


@cache
def _forms() -> list[Form]:
    forms: list[Form] = []
    for row in rows("spellings"):
        line, _, place = row.partition(" @")
        long, others = line.split(" = ")
        habit = "spelling." + long.replace(" ", "_")
        if any(form.habit == habit for form in forms[-30:]):
            habit += "_inside"
        for text in (long, *others.split(", ")):
            spelling = text.rstrip("?")
            plain = spelling.split()[0] in listed("unabbreviated") or spelling == long.replace("'", "")
            short = len(spelling) < len(long) and not plain and (place != "reply" or spelling in ("k", "kk", "omg"))
            forms.append(Form(habit, spelling.split(), place, text.endswith("?"), short))
    return forms


@cache
def _ambiguous() -> frozenset[tuple[str, str]]:
    return frozenset((form.habit, " ".join(form.words)) for form in _forms() if form.ambiguous)


@cache
def _by_first_word() -> dict[str, list[Form]]:
    starts: dict[str, list[Form]] = {}
    for form in sorted(_forms(), key=lambda form: (-len(form.words), form.place != "alone")):
        starts.setdefault(form.words[0], []).append(form)
    return starts
