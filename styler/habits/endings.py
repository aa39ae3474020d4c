"""What closes a sentence, by its type and by its place in the message."""

import re
from collections.abc import Iterator
from random import Random

from styler.boundaries import is_list_item
from styler.lexicon import listed
from styler.profile import Profile
from styler.text import PAUSES, Clause, Draft, Message, Seen, Word, is_dots, yes

_OPENING = {"?": "¿", "!": "¡"}


def measure(message: Message) -> Iterator[Seen]:
    for sentence in message.sentences():
        clause = sentence[-1]
        if not clause.words or _is_fragile(clause.words[-1]):
            continue
        mark = "none" if clause.mark in PAUSES else clause.mark[:5] or "none"
        last = clause is message.clauses[-1]
        if _is_plainly_a_question(sentence) and (clause.asks or mark == "none"):
            yield "ending.unmarked_question", yes(not clause.asks)
        if clause.asks:
            yield "ending.question", mark
        elif not _is_plainly_a_question(sentence):
            yield _habit(message, clause, last=last), mark
        if (
            clause.mark[:1] in _OPENING
            and not message.english
            and any(w.key in listed("spanish") for w in message.words)
        ):
            opened = any(word.text in "¿¡" for part in sentence for word in part.words)
            yield f"ending.inverted/{clause.mark[0]}", yes(opened)


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    for bubble in draft.bubbles:
        for sentence in list(bubble.sentences()):
            clause = sentence[-1]
            if not clause.words:
                continue
            last = clause is bubble.clauses[-1]
            mark = _choose(sentence, bubble, draft, profile, rng, last=last)
            if mark is not None:
                clause.mark, clause.mark_gap = mark, ""
            _invert(sentence, bubble, profile, rng)


def has_question(message: Message) -> bool:
    """With or without its mark."""
    return any(sentence[-1].asks or _is_plainly_a_question(sentence) for sentence in message.sentences())


def _choose(
    sentence: list[Clause], bubble: Message, draft: Draft, profile: Profile, rng: Random, *, last: bool
) -> str | None:
    clause = sentence[-1]
    sombre, plain_question = draft.grave or bubble.feeling == "down", _is_plainly_a_question(sentence)
    if clause.asks or (plain_question and not clause.mark and last):
        if _is_fragile(clause.words[-1]):
            return None
        if last and plain_question and clause.size > 2 and profile.does("ending.unmarked_question", rng):
            return ""
        return profile.draw("ending.question", rng, lambda mark: not sombre or "!" not in mark)
    if (clause.faces and not last and not clause.mark) or is_list_item(sentence[0]):
        return None
    if _is_fragile(clause.words[-1]):
        return "" if last and profile.odds("ending.statement") else None

    if is_dots(clause.mark) and clause.spliced:
        return profile.draw("ending.inner", rng, is_dots)

    def suits(mark: str) -> bool:
        return not (sombre and re.search("[!~]", mark)) and (last or bool(clause.faces) or mark != "none")

    habit = _habit(bubble, clause, last=last)
    mark = profile.draw(habit, rng, suits)
    if mark is None and profile.odds("ending.statement"):
        mark = profile.draw("ending.statement", rng, suits) or ("none" if last else ".")
    return "" if mark == "none" else mark


def _habit(message: Message, clause: Clause, *, last: bool) -> str:
    before = "emoji" if clause.faces else "laugh" if clause.words[-1].laugh else "word"
    length = "short" if message.size < 4 else "single" if len(message.clauses) == 1 else "long"
    feeling = "glad" if message.feeling == "glad" else "plain"
    return f"ending.statement/{before}/{length}" if last else f"ending.inner/{before}/{feeling}"


def _is_fragile(word: Word) -> bool:
    """A mark straight after a link, code or an abbreviation's own dot would become part of it."""
    return not word.key and not re.fullmatch(r"[$€£]?\w+(?:[:,.'’-]\d+\w*)*%?|\)|[\"“].*\w[\"”]", word.text)


def _is_plainly_a_question(sentence: list[Clause]) -> bool:
    """Its word order asks, so it can do without the mark. "You coming" cannot."""
    words = sentence[0].words if len(sentence[0].words) > 1 else sentence[-1].words
    start = 1 if words and (words[0].laugh or words[0].key in listed("interjections")) else 0
    first, second, *_ = [word.key for word in words[start : start + 2]] + ["", ""]
    if first in listed("question_words"):
        return second in listed("auxiliaries") or second == "about"
    if first in listed("auxiliaries"):
        commands = first in ("do", "have", "don't") and second in ("it", "that", "this")
        return second in listed("subjects") and not commands
    return first in ("what's", "whats", "how's", "hows", "where's", "wheres") or (
        bool(words) and words[-1].key[-1:] == "吗"
    )


def _invert(sentence: list[Clause], bubble: Message, profile: Profile, rng: Random) -> None:
    """Spanish opens a question with ¿ and a cry with ¡, but few do so in a chat."""
    closing = "?" if sentence[-1].asks else sentence[-1].mark[:1]
    opened = [(clause, word) for clause in sentence for word in clause.words[:-1] if word.text in ("¿", "¡")]
    wanted = profile.draw(f"ending.inverted/{closing}", rng) if closing in _OPENING else "no"
    for clause, word in opened:
        if wanted == "no" or word.text != _OPENING[closing]:
            index = next(index for index, other in enumerate(clause.words) if other is word)
            del clause.words[index]
            clause.words[index].gap = word.gap
    lacks = wanted == "yes" and not opened and not bubble.english and sentence[0].words
    if lacks and any(word.key in listed("spanish") for word in bubble.words):
        sentence[0].prepend(Word(_OPENING[closing], ""))
        sentence[0].words[1].gap = ""
