"""The recall and prompt steps: what the model is shown for one reply."""

import tomllib
from dataclasses import replace
from functools import partial
from itertools import islice
from random import Random

from memory import Exchange, View
from persona.check.questions import about_life, asks
from persona.models.protocols import Model
from persona.preprocess import spoken
from persona.prompt.briefing import Briefing, Passage
from persona.prompt.fitting import fit
from persona.prompt.gathering import Embed, alike, at_hand, closest_first, cosines, lasting, passages, whereabouts
from persona.prompt.writing import write
from persona.recall import LEAST_RELEVANCE, recall_for, resolved
from persona.resources import read
from persona.settings import Settings
from persona.turn import unstored
from styler import Profile, restyle

__all__ = ["ANSWER_TOKENS", "Briefing", "Embed", "Passage", "gather", "write"]

ANSWER_TOKENS = 120
CANDIDATES = 8
MOST = 5
"""Memories, and samples, in one prompt."""
LEAST_CLOSENESS = 0.17
LEAST_STORED_CLOSENESS = 0.25
"""A mean of vectors lies closer to any question than the passage's own vector does."""
SURE_RELEVANCE = 0.5


def gather(known: Briefing, view: View, embed: Embed, profile: Profile, model: Model, settings: Settings) -> Briefing:
    """Add memories and samples to what is `known` of the turn, and fit it all to the model. Blocks."""
    turn, small = replace(known.turn, text=known.said), model.embedded
    if question := about_life(spoken(known.turn.text, known.perceived)):
        question = resolved(replace(turn, text=question))
        # The answer often shares no word with the question, so weak hits get a second look, as whole passages.
        found = list(islice(passages(recall_for(turn, view, count=40, least=0), turn, view, 450), CANDIDATES))
        found, least = closest_first(question, found, view.closeness)[:MOST], LEAST_STORED_CLOSENESS
        if small:  # It answers from the first few passages alone, so their order is worth embedding them anew.
            found = closest_first(question, found + at_hand(known), partial(cosines, embed))
            found, least = whereabouts(known, question) + found, LEAST_CLOSENESS
        memories = [p for p in found if p.closeness >= least or p.relevance >= LEAST_RELEVANCE]
    elif small:
        memories = lasting(recall_for(turn, view, least=SURE_RELEVANCE))[:1]
    else:
        memories = list(passages(recall_for(turn, view), turn, view, 250))
    if not small:
        samples = view.samples(turn.text, MOST) or _stock_samples(known.name, profile)
    else:  # Asked how it is, the embedded model would pass a sample's news off as today's.
        samples = [] if asks(turn.text[-1000:]) else alike(turn.text, view.samples(turn.text, MOST), embed)[:2]
    briefing = replace(known, question=question, memories=memories[:MOST], samples=samples)
    return fit(briefing, partial(write, small=small), model, settings.window_tokens, ANSWER_TOKENS)


def _stock_samples(name: str, profile: Profile) -> list[Exchange]:
    """For an audience that may be shown none of the owner's real replies."""
    return [
        Exchange(
            [unstored("Friend", "contact", message)],
            [unstored(name, "owner", bubble) for bubble in restyle(reply, profile, Random(0)).bubbles],
        )
        for message, reply in tomllib.loads(read("prompts/reply_samples.toml")).items()
    ]
