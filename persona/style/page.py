"""The profile as one self-contained page. It holds figures and listed words, and none of the owner's messages."""

from dataclasses import dataclass
from math import cos, sin, tau
from random import Random

from persona.resources import render
from persona.style.sheet import Sheet
from styler import Profile, restyle
from styler.lexicon import table

HEADLINES = 4


@dataclass(frozen=True)
class Spoke:
    label: str
    share: float
    length: float
    """From 0 to 1."""
    x: float
    y: float
    """Its direction."""


def page(profile: Profile, sheet: Sheet, name: str, contact: str | None = None) -> str:
    words = table("page")
    spokes = []
    for index, (label, habit, outcome, full) in enumerate(words["spokes"]):
        share, angle = _share(profile, habit, outcome), tau * index / len(words["spokes"])
        spokes.append(Spoke(label, share, min(1, share / full) ** 0.6, sin(angle), -cos(angle)))
    shares = [(_share(profile, habit, outcome), usual, text) for habit, outcome, usual, text in words["headlines"]]
    striking = sorted(shares, key=lambda row: row[0] / row[1], reverse=True)[:HEADLINES]
    return render(
        "pages/profile.html",
        name=name,
        contact=contact,
        sheet=sheet,
        spokes=spokes,
        headlines=[(share, text) for share, _, text in striking if share],
        favourite=next(iter(profile.odds("emoji.which")), ""),
        asked=words["asked"],
        draft=words["draft"],
        bubbles=restyle(words["draft"], profile, Random(3)).bubbles,
    )


def _share(profile: Profile, habit: str, outcome: str) -> float:
    """`!1` stands for every outcome but `1`."""
    if outcome[1:] and outcome[0] == "!":
        return sum(share for other, share in profile.odds(habit).items() if other != outcome[1:])
    return profile.rate(habit, outcome)
