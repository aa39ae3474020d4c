"""The recall and prompt steps: what the model is shown for one reply."""

import tomllib
from dataclasses import replace
from functools import partial
from random import Random

from memory import Exchange, View
from persona.check.questions import about_life
from persona.models.protocols import Model
from persona.prompt.briefing import Briefing, Passage
from persona.prompt.fitting import fit
from persona.prompt.gathering import Embed, alike, at_hand, closest_first, passages
from persona.prompt.writing import write
from persona.recall import LEAST_RELEVANCE, recall_for, resolved
from persona.resources import read
from persona.settings import Settings
from persona.turn import unstored
from styler import Profile, restyle

__all__ = ["ANSWER_TOKENS", "Briefing", "Embed", "Passage", "gather", "write"]

ANSWER_TOKENS = 120
CANDIDATES = 10
LEAST_CLOSENESS = 0.2
SURE_RELEVANCE = 0.5


def gather(known: Briefing, view: View, embed: Embed, profile: Profile, model: Model, settings: Settings) -> Briefing:
    """Add memories and samples to what is `known` of the turn, and fit it all to the model. Blocks."""
    turn = replace(known.turn, text=known.said)
    if question := about_life(known.said):
        # The answer often shares no word with the question, so weak hits get a second look, as whole passages.
        found = passages(recall_for(turn, view, count=24, least=0), turn, view, 450)[:CANDIDATES]
        question = resolved(replace(turn, text=question))
        # The embedded model answers from passages alone, so what is at hand must be among them.
        found = closest_first(question, found + at_hand(known) * model.embedded, embed)
        memories = [p for p in found if p.closeness >= LEAST_CLOSENESS or p.relevance >= LEAST_RELEVANCE][:5]
    elif model.embedded:  # It works whatever it is shown into its reply, so it is shown little.
        hits = [hit for hit in recall_for(turn, view, least=SURE_RELEVANCE) if hit.item.author != "bot"]
        memories = [Passage([hit.item], hit.item, hit.relevance) for hit in hits[:1]]
    else:
        memories = passages(recall_for(turn, view), turn, view, 250)[:5]
    samples = view.samples(turn.text, 5)
    samples = alike(turn.text, samples, embed)[:2] if model.embedded else samples or _stock_samples(known.name, profile)
    briefing = replace(known, question=question, memories=memories, samples=samples)
    return fit(briefing, partial(write, small=model.embedded), model, settings.window_tokens, ANSWER_TOKENS)


def _stock_samples(name: str, profile: Profile) -> list[Exchange]:
    """For an audience that may be shown none of the owner's real replies."""
    return [
        Exchange(
            [unstored("Friend", "contact", message)],
            [unstored(name, "owner", bubble) for bubble in restyle(reply, profile, Random(0)).bubbles],
        )
        for message, reply in tomllib.loads(read("prompts/reply_samples.toml")).items()
    ]
