"""The small words around a message: an "oh" before it, a "tbh" or a "mate" after it, hellos and goodbyes."""

from collections.abc import Iterator
from random import Random

from styler.lexicon import listed
from styler.profile import Profile
from styler.text import Clause, Draft, Message, Seen, Word, yes


def measure(message: Message) -> Iterator[Seen]:
    keys = [word.key for word in message.words if not word.laugh]
    if not keys:
        return
    first, last = keys[0], keys[-1]
    if first in listed("greetings"):
        yield "greetings", first
    if len(keys) < 6 and last in listed("sign_offs") and (len(keys) == 1 or keys[-2] not in ("last", "at", "the")):
        yield "sign_offs", last
    if len(keys) > 1:
        opens = first in listed("openers" if message.english else "foreign_openers")
        yield _opening(message), yes(opens)
        if opens:
            yield "openers.which", first
        tagged = last in listed("pet_names") or (message.english and last in listed("tags"))
        tagged = tagged and keys[-2] not in listed("determiners", "prepositions")
        yield "tags", last if tagged else "none"


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    for bubble in draft.bubbles:
        if profile.odds(_opening(bubble)) and _has_loose_opener(bubble):
            del bubble.clauses[0]
    used = {word.key for bubble in draft.bubbles for word in bubble.words}
    for bubble in draft.bubbles:
        if _can_be_opened(bubble) and profile.does(_opening(bubble), rng):
            suitable = listed("openers" if bubble.english else "foreign_openers") - used
            if bubble.clauses[-1].asks or bubble.feeling == "glad":
                suitable -= listed("hesitant")
            if draft.grave:
                suitable &= {"oh", "ah"}
            if opener := profile.draw("openers.which", rng, suitable.__contains__):
                bubble.clauses[0].prepend(Word(opener, opener))
                used.add(opener)
    for bubble in draft.bubbles:
        tag = profile.draw("tags", rng)
        if tag and tag != "none" and tag not in used and bubble.size > 1 and _tag(bubble, tag, grave=draft.grave):
            used |= {tag} - listed("kisses")


def _tag(bubble: Message, tag: str, *, grave: bool) -> bool:
    """Put a tag at the end of a bubble, if it suits."""
    clause = bubble.clauses[-1]
    if not (clause.words and clause.words[-1].key):
        return False
    if tag in listed("kisses"):
        if clause.asks:
            bubble.clauses.append(Clause())
        bubble.clauses[-1].words.append(Word(tag, tag))
        return True
    end = len(clause.words) - clause.words[-1].laugh
    suits = not clause.words[end - 1].name if tag in listed("pet_names") else not (clause.asks or grave)
    if fits := bool(end) and bubble.english and suits:
        clause.words.insert(end, Word(tag, tag))
    return fits


def _opening(message: Message) -> str:
    place = "" if message.follows is None else "/later" if message.follows else "/first"
    return f"openers/{message.language}{place}"


def _has_loose_opener(bubble: Message) -> bool:
    """The draft's own "Oh, ..." gives way to the owner's rate. That of "oh no" or "well done" is no filler."""
    first, *rest = bubble.clauses
    alone = len(first.words) == 1 and first.mark == "," and not first.faces and bool(rest and rest[0].words)
    return alone and bubble.english and not bubble.midway and first.key(0) in listed("openers")


def _can_be_opened(bubble: Message) -> bool:
    first = bubble.clauses[0]
    taken = listed("openers", "foreign_openers", "greetings", "sign_offs", "linking", "hesitant", "continuing")
    if bubble.midway and first.key(0).split("'")[0] not in listed("subjects", "question_words"):
        return False
    return bubble.size > 1 and first.key(0) not in ("", "#") and first.key(0) not in taken and not first.words[0].laugh
