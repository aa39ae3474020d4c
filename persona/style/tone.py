"""Steers a model toward the owner's diction, mood and length."""

from persona.models.protocols import Model
from persona.turn import Trace
from styler import Profile


def hint(profile: Profile) -> str:
    return f"Write about {profile.typical_words} words."


async def retone(draft: str, profile: Profile, model: Model, trace: Trace) -> str:
    return draft
