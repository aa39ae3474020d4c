"""The recall and prompt steps: what the model is shown for one reply."""

from dataclasses import replace
from functools import partial

from memory import View
from persona.models.protocols import Model
from persona.prompt.briefing import Briefing
from persona.prompt.fitting import fit
from persona.prompt.gathering import passages
from persona.prompt.writing import write
from persona.settings import Settings
from styler import Profile

__all__ = ["ANSWER_TOKENS", "Briefing", "gather", "write"]

ANSWER_TOKENS = 100


def gather(known: Briefing, view: View, profile: Profile, model: Model, settings: Settings) -> Briefing:
    """Add memories and samples to what is `known` of the turn, and fit it all to the model. Blocks."""
    turn = known.turn
    briefing = replace(known, memories=passages(turn, view, 3), samples=view.samples(turn.text, 3))
    return fit(briefing, partial(write, small=model.embedded), model, settings.window_tokens, ANSWER_TOKENS)
