"""How much the owner gushes. Models write "truly" and "really" far more often than people do."""

from collections.abc import Iterator
from random import Random

from styler.boundaries import negates
from styler.lexicon import listed
from styler.profile import Profile
from styler.text import Clause, Draft, Message, Seen, yes

# The words after which one can go with no harm to the grammar: not "a", "not" or "so".
_BEFORE = frozenset(
    {"is", "are", "was", "were", "am", "been", "have", "has", "can", "will", "would", "sounds", "looks"}
)


def measure(message: Message) -> Iterator[Seen]:
    if message.english and message.size > 3:
        yield "intensifiers", yes(any(word.key in listed("intensifiers") for word in message.words))


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    if draft.grave or not profile.odds("intensifiers"):
        return
    for bubble in (bubble for bubble in draft.bubbles if bubble.english):
        allowed = sum(profile.does("intensifiers", rng) for _ in range(1 + bubble.size // 6))
        for clause in bubble.clauses:
            for index in reversed(range(len(clause.words))):
                if _is_spare(clause, index):
                    allowed -= 1
                    if allowed < 0:
                        del clause.words[index]


def _is_spare(clause: Clause, index: int) -> bool:
    word, before, after = clause.words[index], clause.key(index - 1), clause.key(index + 1)
    if (
        word.key not in listed("intensifiers")
        or word.name
        or clause.asks
        or after in ("", "#", "not", "no", "and", "duper")
    ):
        return False
    if any(map(negates, clause.words)):
        return False
    return before in _BEFORE or before.split("'")[0] in listed("subjects")
