"""What the classifier sees of a message: its form and its function words, and not its topic.

Nothing here comes from the styler, so that the judge does not share the blind spots of what it judges.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from persona.resources import lines

COMMONEST_WORDS = 30

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_MARKS = {
    "comma": r"[,，、]",
    "several sentences": r"[.!?]\s+\w|[。！？]\w",
    "ellipsis": r"\.\.|…",
    "repeated marks": r"[!?]{2}",
    "space before a mark": r"\s[!?.,]",
    "exclamation": r"[!！]",
    "question": r"[?？]",
    "opening mark": r"[¿¡]",
    "straight apostrophe": r"\w'\w",
    "curly apostrophe": r"\w’\w",
    "quotes": r"[\"“”«»]",
    "dash": r"\s-\s|[–—]",
    "colon or semicolon": r"\w[:;]\s",
    "brackets": r"\(\w",
    "asterisk": r"\*",
    "digit": r"\d",
    "line break": r"\n",
    "small i": r"\bi\b",
    "capital I": r"\bI\b",
    "shouting": r"\b[A-Z]{3,}\b",
    "stretched word": r"([^\W\d])\1\1",
    "accent": r"[À-ÖØ-öø-ž]",
    "laughter": r"(?i)\ba?(?:[hj][aei]){2,}|\b(?:lo+l|lmf?ao+|xd)\b|[ㅋㅎ哈]{2}",
    "emoticon": r"(?<!\w)[:;=]['-]?[()DPp/3](?!\w)|<3|\^_?\^",
}


def function_words(earlier_texts: Iterable[str]) -> frozenset[str]:
    """English function words and chat fillers, and the owner's commonest words, which serve in any language."""
    counts = Counter(word for text in earlier_texts for word in _words(text))
    listed = " ".join(lines("fidelity/function_words.txt")).split()
    return frozenset([*listed, *(word for word, _ in counts.most_common(COMMONEST_WORDS))])


def features(text: str, vocabulary: frozenset[str]) -> dict[str, float]:
    """Each is 1 or absent but for the lengths, which are on a like scale, so that none needs standardising."""
    text = text.strip()
    words = _words(text)
    letters = [letter for letter in text if letter.isalpha()]
    found = [name for name, pattern in _MARKS.items() if re.search(pattern, text)]
    found += [f"word {word}" for word in vocabulary.intersection(words)]
    found += [f"first word {word}" for word in vocabulary.intersection(words[:1])]
    found += [f"ends with {_ending(text)}", f"length band {len(text).bit_length()}"]
    if any(map(_is_emoji, text)):
        found.append("emoji")
    if any(letter.islower() for letter in letters[:1]):
        found.append("starts small")
    if any(letter.isupper() for letter in letters[1:]):
        found.append("inner capital")
    return dict.fromkeys(found, 1.0) | {
        "characters": math.log1p(len(text)),
        "words": math.log1p(len(words)),
        "word length": math.log1p(len(letters) / max(len(words), 1)),
    }


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


def _is_emoji(character: str) -> bool:
    return unicodedata.category(character) == "So" or character in "\ufe0f🏻🏼🏽🏾🏿"


def _ending(text: str) -> str:
    last = text[-1:]
    return "nothing" if not last or last.isalnum() else "emoji" if _is_emoji(last) else last
