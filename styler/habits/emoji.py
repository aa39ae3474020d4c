"""Emoji and emoticons: how many, which, where, and beside what feeling."""

from collections.abc import Iterator
from functools import lru_cache
from random import Random

from styler.boundaries import negates
from styler.feeling import kind_of
from styler.lexicon import listed
from styler.profile import Profile
from styler.text import Clause, Draft, Message, Seen, yes

_SUITS = {
    "grave": {"sad", "loving"},
    "down": {"sad", "cross", "overcome"},
    "uneasy": {"loving"},
    "doubtful": {"wondering", "overcome", "cross"},
    "hopeful": {"smiling", "loving"},
    "glad": {"smiling", "laughing", "loving", "adoring", "overcome", "custom"},
    "plain": {"smiling", "laughing", "wondering", "overcome", "custom"},
}
SIGNATURE_SHARE = 0.15
"""A picture of a thing that is this much of all the owner's emoji is a signature, and goes with any words."""


def measure(message: Message) -> Iterator[Seen]:
    runs = [clause for clause in message.clauses if clause.faces]
    yield "emoji.alone", yes(runs and not message.size)
    if message.size:
        yield f"emoji/{message.band}", yes(runs)
        if runs:
            yield f"emoji.places/{message.band}", str(min(len(runs), 4))
    for clause in runs:
        yield "emoji.run", str(min(len(clause.faces), 5))
        if len(clause.faces) > 1:
            yield "emoji.repeated", yes(len(set(clause.faces)) == 1)
        if message.size:
            yield "emoji.place", "end" if clause is message.clauses[-1] else "middle" if clause.words else "start"
        if clause.words and (habit := _spacing(clause.faces[0])):
            yield habit, yes(clause.face_gap)
        for face in dict.fromkeys(clause.faces):
            yield f"emoji.which/{message.feeling}", face


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    measured = bool(profile.odds("emoji"))
    for bubble in draft.bubbles:
        theirs = [face for clause in bubble.clauses for face in clause.faces]
        if not bubble.size:
            _swap(bubble, profile, rng, grave=draft.sombre)
            continue
        kinds = set(map(kind_of, theirs)) - {"thing"}
        feeling = _feeling(bubble, draft, kinds)
        if measured or draft.sombre:
            _remove(bubble)
        if profile.does(f"emoji/{bubble.band}", rng):
            for clause in _places(bubble, profile, rng):
                clause.faces = clause.faces or _run(bubble, feeling, kinds, profile, rng)
                habit = _spacing(clause.faces[0]) if clause.faces and clause.words and clause.words[-1].key else ""
                clause.face_gap = "" if habit and profile.draw(habit, rng) == "no" else " "
    last = draft.bubbles[-1]
    free = last.size and not (last.clauses[-1].faces or draft.sombre) and profile.sends_several
    if free and rng.random() < len(draft.bubbles) * profile.rate("emoji.alone"):
        faces = _run(last, _feeling(last, draft, set()), set(), profile, rng)
        draft.bubbles += [Message([Clause(faces=faces)])] if faces else []


def _spacing(face: str) -> str:
    """The habit that decides on a space before it. "xD" and ":wave:" always need one."""
    if not face.isascii():
        return "emoji.spaced"
    return "" if face[0].isalnum() or kind_of(face) == "custom" else "emoji.spaced_emoticons"


def _feeling(bubble: Message, draft: Draft, kinds: set[str]) -> str:
    if draft.grave:
        # Tears go beside the bad news, not beside the "thanks" or the "see you" around it.
        elsewhere = bubble.feeling == "glad" or any(other.feeling == "grave" for other in draft.bubbles)
        return "uneasy" if elsewhere and bubble.feeling not in ("grave", "down") else "grave"
    if kinds & {"sad", "cross"} or bubble.feeling == "down":
        return "down"
    if draft.sombre:
        return "hopeful" if bubble.feeling == "glad" else "uneasy"
    doubtful = bubble.feeling == "plain" and "laughing" not in kinds and any(map(negates, bubble.words))
    return "doubtful" if doubtful or draft.doubtful else bubble.feeling


def _swap(bubble: Message, profile: Profile, rng: Random, *, grave: bool) -> None:
    """A reply that is nothing but emoji keeps its sense, in the owner's own."""
    for clause in bubble.clauses:
        for index, kind in enumerate(map(kind_of, clause.faces)):
            if grave and kind in ("laughing", "smiling"):
                clause.faces[index] = profile.draw("emoji.which", rng, lambda face: kind_of(face) == "sad") or "😢"
            elif kind in ("laughing", "sad", "loving"):
                alike = [face for face in profile.odds("emoji.which") if kind_of(face) == kind]
                clause.faces[index] = profile.draw("emoji.which", rng, alike.__contains__) or clause.faces[index]


def _remove(bubble: Message) -> None:
    for clause, following in zip(bubble.clauses, [*bubble.clauses[1:], Clause()], strict=True):
        if clause.faces and following.words:
            following.words[0].gap = following.words[0].gap or " "
            if clause.words and not clause.mark and clause.words[-1].key and following.words[0].text[0].isupper():
                clause.mark = "."
        clause.faces = []
    bubble.clauses = [clause for clause in bubble.clauses if clause.words or clause.faces]


def _places(bubble: Message, profile: Profile, rng: Random) -> list[Clause]:
    last = bubble.clauses[-1]
    if last.words and not last.words[-1].can_be_followed:
        return []
    inner = [clause for clause in bubble.clauses[:-1] if clause.ends_sentence]
    rng.shuffle(inner)
    count = int(profile.draw(f"emoji.places/{bubble.band}", rng) or 1)
    place = profile.draw("emoji.place", rng)
    if place == "start":
        for word in bubble.clauses[0].words[:1]:
            word.gap = " "
        bubble.clauses.insert(0, Clause())
        return [bubble.clauses[0], last][:count]
    return ([*inner, last] if place == "middle" else [last, *inner])[:count]


def _run(bubble: Message, feeling: str, kinds: set[str], profile: Profile, rng: Random) -> list[str]:
    """One or more emoji that suit the words. `kinds` are those that the draft had, which are the best hint."""
    keys = {word.key.removesuffix("s") for word in bubble.words}
    suitable, named = set(), set()
    for face, share in profile.odds("emoji.which").items():
        kind = kind_of(face)
        if kind in _SUITS[feeling]:
            suitable.add(face)
        elif kind == "thing" and feeling in ("glad", "plain"):
            if keys & _name(face):
                named.add(face)
            elif share > SIGNATURE_SHARE and sum(profile.counts["emoji.which"].values()) > 20:
                suitable.add(face)
    suitable = named or {face for face in suitable if kind_of(face) in kinds} or suitable
    run: list[str] = []
    repeated = profile.does("emoji.repeated", rng)
    for _ in range(int(profile.draw("emoji.run", rng) or 1)):
        fresh = suitable - set(run) or suitable
        if run and repeated:
            run.append(run[0])
        elif drawn := profile.draw(f"emoji.which/{feeling}", rng, fresh.__contains__):
            run.append(drawn)
    return run


@lru_cache(maxsize=4096)
def _name(face: str) -> frozenset[str]:
    from emoji import demojize

    words = demojize(face).strip(":").lower().split("_")
    return frozenset(word.removesuffix("s") for word in words if word not in listed("english", "prepositions"))
