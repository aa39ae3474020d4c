"""How often the owner laughs, in which letters, and where in a message."""

from collections.abc import Iterator
from itertools import pairwise
from random import Random

from styler.lexicon import listed
from styler.profile import Profile
from styler.text import Clause, Draft, Message, Seen, Word, yes


def measure(message: Message) -> Iterator[Seen]:
    words = message.words
    laughs = [index for index, word in enumerate(words) if word.laugh]
    alone = bool(laughs) and len(laughs) == len(words)
    yield "laughter.alone", yes(alone)
    for index in laughs:
        yield (
            f"laughter.form/{message.language}",
            words[index].text if words[index].text.isupper() else words[index].key,
        )
    if words and not alone and message.feeling in ("glad", "plain"):
        yield f"laughter/{message.band}", yes(laughs)
        if laughs:
            places = {"start" if index == 0 else "end" if index == len(words) - 1 else "middle" for index in laughs}
            yield f"laughter.count/{message.band}", str(min(len(laughs), 5))
            if "end" in places and not any(clause.asks for clause in message.clauses):
                yield "laughter.apart", yes(all(word.laugh for word in _spoken(message)[-1].words))
            yield f"laughter.place/{message.band}", "+".join(sorted(places, reverse=True))


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    if not profile.odds("laughter"):
        return
    bubbles, may_laugh = [], not (draft.sombre or draft.doubtful)
    for bubble in draft.bubbles:
        if bubble.words and all(word.laugh for word in bubble.words):
            if len(draft.bubbles) == 1 or any(clause.faces for clause in bubble.clauses):
                bubble.words[0].text = _laugh(bubble, profile, rng, bubble.words[0].key).text
                bubbles.append(bubble)
            continue
        _remove(bubble)
        bubbles.append(bubble)
        if may_laugh and any(word.key for word in bubble.words) and profile.does(f"laughter/{bubble.band}", rng):
            _add(bubble, profile, rng)
    draft.bubbles = bubbles or draft.bubbles[:1]
    first = draft.bubbles[0]
    free = profile.sends_several and may_laugh and not any(word.laugh for word in first.words)
    if free and rng.random() < len(bubbles) * profile.rate("laughter.alone"):
        draft.bubbles.insert(0, Message([Clause([_laugh(first, profile, rng)])], first.english))


def _spoken(message: Message) -> list[Clause]:
    return [clause for clause in message.clauses if clause.words]


def _laugh(bubble: Message, profile: Profile, rng: Random, otherwise: str = "haha") -> Word:
    form = profile.draw(f"laughter.form/{bubble.language}", rng) or otherwise
    return Word(form, form.lower(), laugh=True)


def _remove(bubble: Message) -> None:
    """Take out the draft's own laughs, but not one that is talked about: "she just wrote lol and left"."""
    clauses: list[Clause] = []
    for clause in bubble.clauses:
        words = clause.words
        while words and words[0].laugh:
            gap = words.pop(0).gap
            if words:
                words[0].gap = gap
        while words and words[-1].laugh and clause.key(len(words) - 2) not in ("a", "said", "say", "play", "playing"):
            words.pop()
        for index in (index for index, word in enumerate(words[:-1]) if word.laugh and index):
            if words[index + 1].key.split("'")[0] in listed("subjects"):
                clauses.append(Clause(words[:index], ","))
                clause.words = words[index + 1 :]
                break
        if words:
            clauses.append(clause)
        elif clause.faces:
            clauses.append(Clause(faces=clause.faces))
    bubble.clauses = clauses


def _add(bubble: Message, profile: Profile, rng: Random) -> None:
    places = set((profile.draw(f"laughter.place/{bubble.band}", rng) or "end").split("+"))
    spoken = _spoken(bubble)
    joints = [after for before, after in pairwise(spoken) if before.ends_sentence and after.key(0) != "#"]
    if "middle" in places:
        if joints:
            more = max(0, int(profile.draw(f"laughter.count/{bubble.band}", rng) or 1) - len(places))
            for clause in rng.sample(joints, min(len(joints), 1 + more)):
                clause.prepend(_laugh(bubble, profile, rng))
        elif len(places) == 1:
            places.add(rng.choice(("start", "end")))
    if "start" in places and (bubble.midway or not spoken[0].words[0].key):
        places.add("end")
    elif "start" in places:
        spoken[0].prepend(_laugh(bubble, profile, rng))
    if "end" in places and spoken[-1].words[-1].can_be_followed:
        if spoken[-1].asks or (spoken[-1].words[-1].key and profile.does("laughter.apart", rng)):
            spoken[-1].mark = spoken[-1].mark if spoken[-1].ends_sentence else "."
            bubble.clauses.append(Clause([_laugh(bubble, profile, rng)]))
        else:
            spoken[-1].words.append(_laugh(bubble, profile, rng))
