"""A profile in words and shares, ready for the terminal, the page and `--json`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from persona.style.catalogue import HabitInfo, habits
from styler import Profile
from styler.feeling import kind_of
from styler.habits import contractions, spelling, wording
from styler.lexicon import table

Kind = Literal["rate", "split", "words", "spread", "figure", "spelling"]

FEW_MESSAGES = 50
_WORD_BINS = (
    (2, "1-2"),
    (4, "3-4"),
    (6, "5-6"),
    (9, "7-9"),
    (13, "10-13"),
    (19, "14-19"),
    (29, "20-29"),
    (10**6, "30+"),
)
_COUNT_BINS = ((1, "1"), (2, "2"), (3, "3"), (4, "4"), (10**6, "5+"))
_TIME_BINS = (
    (30, "30 s"),
    (60, "1 min"),
    (300, "5 min"),
    (900, "15 min"),
    (3600, "1 h"),
    (14_400, "4 h"),
    (10**6, "a day"),
)
_BINS = {"words": _WORD_BINS, "sentences": _COUNT_BINS, "burst": _COUNT_BINS, "pace.reply": _TIME_BINS}
# What is taken for granted, so that a `rare` habit is shown only where the owner departs from it.
_USUAL = {
    "apostrophes": "straight",
    "spacing.after": "one",
    "tags": "none",
    "emoji.spaced": "yes",
    "emoji.spaced_emoticons": "yes",
}


@dataclass(frozen=True)
class Measurement:
    name: str
    label: str
    kind: Kind
    shares: Mapping[str, float]
    """For a rate, the share of "yes". For a figure, the figure under the name of its unit."""
    overridden: bool = False


@dataclass(frozen=True)
class Sheet:
    messages: int
    sections: Mapping[str, Sequence[Measurement]]
    diction: Mapping[str, float]
    mood: Sequence[str]
    unmeasured: Sequence[str]
    """What the messages gave no occasion to measure."""

    @property
    def notes(self) -> list[str]:
        if not self.messages:
            return [
                "Could not measure anything: there is no typed message of yours here. "
                "Links, code, quotations and long pastes do not count."
            ]
        counted = "1 message counts" if self.messages == 1 else f"{self.messages} messages count"
        few = [f"Only {counted} here, so these figures are rough."] if self.messages < FEW_MESSAGES else []
        return few + ([f"Could not measure: {'; '.join(self.unmeasured)}."] if self.unmeasured else [])


def describe(profile: Profile, overridden: Collection[str] = ()) -> Sheet:
    sections: dict[str, list[Measurement]] = {habit.section: [] for habit in habits().values()}
    missing: dict[str, list[str]] = {}
    for name, habit in habits().items():
        if not profile.odds(name):
            if not habit.rare:
                missing.setdefault(habit.section, []).append(habit.label[0].lower() + habit.label[1:])
        elif name in overridden or not habit.rare or _stands_out(profile, name):
            sections[habit.section].append(
                Measurement(name, habit.label, *_shares(profile, name, habit), name in overridden)
            )
    sections["Spelling"] += _spellings(profile, overridden)
    sections["Spelling"] += _wordings(profile, overridden)
    sections["Emoji"] += _emoji(profile)
    for name, label in (("greetings", "Hellos"), ("sign_offs", "Goodbyes")):
        if profile.odds(name):
            sections["Laughs and fillers"].append(Measurement(name, label, "words", _top(profile.odds(name), 5)))
    found = {title: readings for title, readings in sections.items() if readings}
    unmeasured = [
        title.lower() + (f" ({', '.join(labels)})" if title in found else "") for title, labels in missing.items()
    ]
    return Sheet(profile.messages, found, profile.diction, profile.mood, unmeasured)


def _stands_out(profile: Profile, name: str) -> bool:
    return name.startswith("accents") or profile.rate(name, _USUAL.get(name, "no")) < 0.985


def _shares(profile: Profile, name: str, habit: HabitInfo) -> tuple[Kind, Mapping[str, float]]:
    odds = profile.odds(name)
    if habit.takes == "rate":
        return "rate", {"yes": profile.rate(name)}
    if name in _BINS:
        spread = {label: 0.0 for _, label in _BINS[name]}
        for outcome, share in odds.items():
            spread[next(label for most, label in _BINS[name] if float(outcome) <= most)] += share
        return "spread", spread
    if habit.takes == "number":
        return "figure", {"usually": profile.quantile(name, 0.5)}
    if habit.takes == "any":
        return "words", _top({outcome: share for outcome, share in odds.items() if outcome != "none"}, 8)
    if name == "laughter.place":
        parts = {place: sum(s / len(o.split("+")) for o, s in odds.items() if place in o) for place in habit.takes}
        odds = dict(sorted(parts.items(), key=lambda pair: -pair[1]))
    names = table("page")["outcomes"].get(name.split(".")[0], {})
    return "split", {names.get(outcome, outcome): share for outcome, share in _top(odds, 5).items()}


def _spellings(profile: Profile, overridden: Collection[str]) -> Iterator[Measurement]:
    """The words that the owner most often writes in some other way than the dictionary's."""
    standard = {habit: forms[0] for habit, forms in spelling.groups().items()}
    standard |= {
        f"contractions/{word}": "proper" for word in contractions.known() if f"contractions/{word}" in overridden
    }
    uses = {
        habit: sum(w for form, w in profile.counts.get(habit, {}).items() if form != long)
        for habit, long in standard.items()
    }
    if uses["spelling.okay"]:
        uses["spelling.okay_inside"] = "spelling.okay_inside" in overridden
    for habit in sorted(uses, key=uses.__getitem__, reverse=True)[:10]:
        if (uses[habit] and profile.rate(habit, standard[habit]) < 0.85) or habit in overridden:
            label = standard[habit] if habit in spelling.groups() else habit.partition("/")[2]
            yield Measurement(
                habit,
                f"“{label}”" + (" in a sentence" if habit.endswith("_inside") else ""),
                "spelling",
                _top(profile.odds(habit), 3),
                habit in overridden,
            )


def _wordings(profile: Profile, overridden: Collection[str]) -> Iterator[Measurement]:
    for habit, (first, *_) in wording.groups().items():
        if habit in overridden or (habit == "wording.great" and profile.odds(habit)):
            yield Measurement(habit, f"“{first}”", "spelling", _top(profile.odds(habit), 3), habit in overridden)


def _emoji(profile: Profile) -> Iterator[Measurement]:
    kinds: dict[str, float] = {}
    for face, share in profile.odds("emoji.which").items():
        kind = table("page")["outcomes"]["faces"].get(kind_of(face), kind_of(face))
        kinds[kind] = kinds.get(kind, 0) + share
    if kinds:
        yield Measurement("emoji.feeling", "Feeling", "split", _top(kinds, 5))
    if kinds and profile.mean("words"):
        each = profile.rate("emoji") * max(1, profile.mean("emoji.places")) + profile.rate("emoji.alone")
        density = 100 * each * max(1, profile.mean("emoji.run")) / profile.mean("words")
        yield Measurement("emoji.density", "In 100 words", "figure", {"about": round(density, 1)})


def _top(odds: Mapping[str, float], count: int) -> dict[str, float]:
    ranked = sorted(odds.items(), key=lambda pair: -pair[1])[:count]
    return {outcome: share for outcome, share in ranked if share >= 0.005}
