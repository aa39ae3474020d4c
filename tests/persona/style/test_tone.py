from dataclasses import replace

import pytest

from persona.errors import ModelError
from persona.models.protocols import Completion
from persona.style.tone import hint, misses, retone
from persona.turn import Trace
from tests.fakes.model import ScriptedModel
from tests.styler.voices import CASUAL, TIDY

STIFF = "Regrettably, I cannot attend the dinner with Priya at 7:30 tomorrow."
PLAIN = "Sorry, I can't make the dinner with Priya at 7:30 tomorrow."


def test_the_hint_names_length_diction_and_mood():
    profile = replace(CASUAL, diction={"formal": 0.1, "slang": 0.5, "informal": 0.4}, mood=["dry", "warm"])
    assert (
        hint(profile, profile.typical_words)
        == "Write about 3 words. Your language is slang and informal. You sound dry, warm."
    )


@pytest.mark.parametrize(
    ("draft", "profile", "missed"),
    [
        (PLAIN, CASUAL, []),
        (STIFF, CASUAL, ["diction"]),
        (STIFF, replace(TIDY, diction={"formal": 0.7}), []),
        ("Bruh that is lowkey far.", replace(TIDY, diction={"formal": 0.7}), ["diction"]),
        ("I am thrilled, how delightful!", CASUAL, ["mood"]),
        ("I am thrilled, how delightful!", replace(CASUAL, mood=["enthusiastic"]), []),
        ("We walked and talked. " * 10, CASUAL, ["length"]),
    ],
)
def test_what_a_draft_misses(draft, profile, missed):
    assert misses(draft, profile) == missed


async def test_a_draft_that_fits_costs_no_call():
    model = ScriptedModel()
    assert await retone(PLAIN, CASUAL, model, Trace()) == PLAIN
    assert not model.requests


async def test_a_faithful_rewrite_is_taken_and_billed():
    trace = Trace()
    assert await retone(STIFF, CASUAL, ScriptedModel(PLAIN), trace) == PLAIN
    assert trace.tokens == 10


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (PLAIN.replace("can't", "can"), "negation"),
        (PLAIN.replace("7:30", "7"), "lost '7:30'"),
        (PLAIN.replace("Priya", "her"), "lost 'Priya'"),
        (PLAIN.replace("tomorrow", "then"), "lost 'tomorrow'"),
        (PLAIN.replace("Priya", "Priya and Sam"), "added 'Sam'"),
        (PLAIN.replace("the dinner", "it"), "left out"),
        (PLAIN.replace(".", "?"), "asked"),
        (STIFF, "no closer"),
        ("", "empty"),
        (Completion(PLAIN, cut_off=True), "cut off"),
        (ModelError("No answer."), "No answer"),
    ],
)
async def test_any_other_leaves_the_draft(answer, why):
    trace = Trace()
    assert await retone(STIFF, CASUAL, ScriptedModel(answer), trace) == STIFF
    assert why in trace.steps[0].detail
