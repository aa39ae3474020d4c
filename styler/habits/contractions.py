"""Whether the owner writes "do not", "don't" or "dont", for each contraction."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from random import Random

from styler.lexicon import listed, rows
from styler.profile import Profile
from styler.text import Clause, Draft, Message, Seen

# After these the verb is stressed, as in "yes, I am too", and cannot be contracted.
_STRESSING = frozenset(
    {"", "too", "though", "tho", "and", "but", "or", "now", "indeed", "if", "because", "then", "today"}
)


@dataclass(frozen=True)
class Contraction:
    proper: str
    expanded: str
    bare: str
    doubtful: bool
    """Without its apostrophe it is also another word."""


def measure(message: Message) -> Iterator[Seen]:
    for clause in message.clauses if message.english else ():
        for index, _, contraction, form in _find(clause):
            if form == "proper" and not contraction.bare:
                continue  # Its bare form cannot be told from another word, so counting this would bias the odds.
            if form != "bare" or not contraction.doubtful or _reads_as_contraction(clause, index):
                yield f"contractions/{contraction.proper}", form


def apply(draft: Draft, profile: Profile, rng: Random) -> None:
    if not profile.odds("contractions"):
        return
    haste = 1 - draft.care
    for bubble in (bubble for bubble in draft.bubbles if bubble.english):
        for clause in bubble.clauses:
            for index, count, contraction, form in reversed(list(_find(clause))):
                if form != "bare" or not contraction.doubtful:
                    clause.replace(index, count, _choose(contraction, clause, index, count, profile, haste, rng))
            for word in clause.words:
                possessive = word.key.endswith("'s") and word.key not in _table() and len(word.key) > 4
                if possessive and haste < _bare_share(profile, "contractions"):
                    word.text, word.key = word.text[:-2] + word.text[-1], word.key[:-2] + "s"


def known() -> list[str]:
    return list(dict.fromkeys(contraction.proper for contraction, _ in _table().values()))


def _choose(
    contraction: Contraction, clause: Clause, index: int, count: int, profile: Profile, haste: float, rng: Random
) -> str:
    habit = f"contractions/{contraction.proper}"
    expansion = contraction.expanded if count > 1 else _expansion(contraction, clause, index)
    if expansion and rng.random() < profile.rate(habit, "expanded"):
        return expansion
    if haste >= _bare_share(profile, habit):
        return contraction.proper
    attested = (
        not contraction.doubtful or contraction.proper in ("it's", "let's") or "bare" in profile.counts.get(habit, {})
    )
    if contraction.bare and attested:
        return contraction.bare
    keeps = profile.draw(habit, rng, "bare".__ne__) == "proper"
    return contraction.proper if keeps else expansion or contraction.proper


def _bare_share(profile: Profile, habit: str) -> float:
    bare = profile.rate(habit, "bare")
    return bare and bare / (bare + profile.rate(habit, "proper"))


def _expansion(contraction: Contraction, clause: Clause, index: int) -> str:
    """Nothing where the words would be wrong, as in "do not you", or where 's and 'd could stand for two verbs."""
    after = _next_verb(clause, index + 1)
    if contraction.proper.endswith("n't"):
        return "" if clause.key(index + 1) in listed("subjects") and clause.asks else contraction.expanded
    if contraction.proper.endswith("'d"):
        return contraction.expanded if after in listed("verbs") else ""
    if contraction.proper.endswith("'s") and contraction.expanded:
        if after in ("been", "got", "gotten", "had"):
            return contraction.expanded.replace(" is", " has")
        rest = [word.key for word in clause.words[index + 1 :]]
        return "" if _is_participle(after) or "been" in rest or "got" in rest else contraction.expanded
    return contraction.expanded


def _find(clause: Clause) -> Iterator[tuple[int, int, Contraction, str]]:
    """Each contraction, and each pair of words that could be one: where, how many words, which, and in what form."""
    table, keys, free = _table(), [word.key for word in clause.words], 0
    for index, key in enumerate(keys):
        if index < free:
            continue
        if key in table:
            yield index, 1, *table[key]
        elif (
            key in _first_words()
            and (pair := " ".join(keys[index : index + 2])) in table
            and _can_contract(clause, index)
        ):
            yield index, 2, *table[pair]
            free = index + 2


def _can_contract(clause: Clause, index: int) -> bool:
    before, subject, verb, after = (clause.key(index + offset) for offset in range(-1, 3))
    if verb == "will" and subject in ("i", "we", "they", "he", "she"):
        return after not in _STRESSING | {"not"} | listed("prepositions") and not clause.words[index + 2].laugh
    if verb == "not":
        return not (clause.asks and before in listed("question_words")) and after != "only"
    if after in _STRESSING or clause.words[index + 2].laugh or (after == "not" and verb in ("will", "would", "have")):
        return False
    if before in listed("prepositions", "question_words") - {"and"} or (
        subject in listed("question_words") and after == "it"
    ):
        return False
    if before and subject in ("that", "here", "you", "it") and before not in listed("interjections") | _LINKS:
        return False  # In "the best part of doing that is..." the pronoun is not the verb's subject.
    return verb != "have" or _is_participle(_next_verb(clause, index + 2))


_LINKS = frozenset(
    {"and", "but", "so", "because", "if", "think", "hope", "know", "guess", "glad", "sure", "maybe", "bet"}
)


def _next_verb(clause: Clause, index: int) -> str:
    while clause.key(index) in listed("adverbs") or clause.key(index) == "not":
        index += 1
    return clause.key(index)


def _is_participle(key: str) -> bool:
    return key in listed("participles") or (key.endswith("ed") and len(key) > 4)


def _reads_as_contraction(clause: Clause, index: int) -> bool:
    """Tells "ill call you" from "she is ill", and "its fine" from "its tail"."""
    before, after = clause.key(index - 1), clause.key(index + 1)
    opens = not before or before in listed("interjections") or before in _LINKS or clause.words[index - 1].laugh
    return bool(after) and (opens or after in listed("verbs", "adverbs", "determiners"))


@cache
def _table() -> dict[str, tuple[Contraction, str]]:
    table = {}
    for row in rows("contractions"):
        proper, expanded, bare = (cell.strip(" -") for cell in row.split("|"))
        contraction = Contraction(proper, expanded, bare.rstrip("?"), bare.endswith("?"))
        for form, text in (("proper", proper), ("expanded", expanded), ("bare", contraction.bare)):
            if text:
                table[text] = (contraction, form)
    return table


@cache
def _first_words() -> frozenset[str]:
    return frozenset(text.split()[0] for text in _table() if " " in text)
