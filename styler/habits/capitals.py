"""Capitals: the first word, later sentences, "I", names and shouting."""

from collections.abc import Iterator
from random import Random

from styler.lexicon import listed
from styler.profile import Profile
from styler.text import Clause, Draft, Message, Seen, Word, yes

_I = frozenset({"i", "i'm", "i've", "i'll", "i'd", "im", "ive"})


def measure(message: Message) -> Iterator[Seen]:
    cased = [word for word in message.words if word.key and word.text.upper() != word.text.lower()]
    if not cased:
        return
    spoken = [word for word in cased if not word.laugh and word.key not in listed("initials") and len(word.key) > 1]
    shouted = bool(spoken) and all(word.text.isupper() for word in spoken)
    if spoken:
        yield f"shouting/{message.band}", yes(shouted)
    if shouted:
        return
    capitalised = False
    for word, start in _positions(message):
        capital = word.text[0].isupper()
        if word.key in listed("initials"):
            yield f"capitals.initials/{word.key}", yes(word.text.isupper())
        elif word.key in listed("shoutable"):
            yield "shouting.word", yes(word.text.isupper())
        if start and word.text.upper() != word.text.lower() and word.key not in listed("names"):
            yield _start_habit(start, word), yes(capital)
        elif word.key in _I and message.english:
            yield "capitals.i", yes(capital)
        elif word.key in listed("names"):
            if not start:
                yield "capitals.names", yes(capital)
        elif capital and not word.text.isupper():
            capitalised = True
    if message.size > 4:
        yield "capitals.inside", yes(capitalised)


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    if not profile.odds("capitals.first") and not profile.odds("shouting"):
        return
    care, names = draft.care, draft.care < _names_rate(profile)
    for bubble in draft.bubbles:
        fit_to_shout = bubble.feeling == "glad" or profile.rate("shouting") > 0.5
        shouts = fit_to_shout and not draft.grave and profile.does(f"shouting/{bubble.band}", rng)
        for word, start in _positions(bubble):
            common = word.key in listed("shoutable") or (word.key in listed("english") and len(word.key) > 3)
            if word.key in listed("initials") and profile.odds("capitals.initials"):
                upper = profile.does(f"capitals.initials/{word.key}", rng)
            elif word.key in listed("shoutable") and bubble.english and not draft.grave:
                upper = profile.does("shouting.word", rng)
            else:
                upper = len(word.key) > 1 and word.text.isupper() and not common
            if shouts or upper:
                word.text = word.text.upper() if len(word.text.upper()) == len(word.text) else word.text
                continue
            capital = word.name and names and not (common and word.text.isupper())
            if word.key in _I and bubble.english:
                capital = care < profile.rate("capitals.i" if profile.odds("capitals.i") else "capitals.first")
            if start:
                capital = (capital and word.name) or care < _start_rate(profile, start, word)
            text = word.text.lower() if word.text.isupper() or not capital else word.text
            word.text = text[0].title() + text[1:] if capital else text.replace("i̇", "i")


def _names_rate(profile: Profile) -> float:
    """The listed names are rare, so capitals on any other word inside a sentence count as evidence too."""
    # About one longer message in eight names someone or somewhere.
    guess = min(1.0, 8 * profile.rate("capitals.inside")) if profile.odds("capitals.inside") else 0.0
    if sum(profile.counts.get("capitals.inside", {}).values()) < 20:
        guess = max(guess, profile.rate("capitals.first"))
    seen = profile.counts.get("capitals.names", {})
    return (seen.get("yes", 0) + 3 * guess) / (sum(seen.values()) + 3)


def _start_rate(profile: Profile, start: str, word: Word) -> float:
    """Short texters give few later sentences to judge by, so these lean on the first word."""
    first = profile.rate(_start_habit("capitals.first", word))
    seen = 0 if start == "capitals.first" else sum(profile.counts.get("capitals.later", {}).values())
    return (seen * profile.rate(_start_habit(start, word)) + 20 * first) / (seen + 20)


def _start_habit(start: str, word: Word) -> str:
    return f"{start}/{'i' if word.key in _I else 'word'}"


def _positions(message: Message) -> Iterator[tuple[Word, str]]:
    """Each word that may change case, with the habit that decides if it opens a sentence."""
    start = "capitals.first"
    for clause in message.clauses:
        for word in clause.words:
            if "\n" in word.gap:
                start = start or "capitals.later/line"
            if word.key and (start == "capitals.first" or word.key not in listed("kisses")):
                yield word, start
            if word.text not in ("¿", "¡", "-", "*", "•"):
                start = ""
        if clause.words and clause.ends_sentence:
            start = f"capitals.later/{_closing(clause)}"


def _closing(clause: Clause) -> str:
    return "emoji" if clause.faces else "dots" if ".." in clause.mark or "…" in clause.mark else "stop"
