"""Runs a trial to its end, and compares its answers with the owner's."""

import asyncio
import math
from collections.abc import Callable, Sequence
from statistics import fmean, stdev

import styler
from memory import Memory
from persona.errors import ModelError, PersonaError
from persona.fidelity.classifier import Bubbles, Estimate, function_words, separation
from persona.fidelity.holdout import FEWEST_REPLIES
from persona.fidelity.report import HabitComparison, Report, Score
from persona.fidelity.trial import Answers, Trial


async def evaluate(trial: Trial, progress: Callable[[], None] = lambda: None) -> Report:
    """`progress` is called after each case. If the model fails late, the report covers the replies it gave."""
    if len(trial.held.cases) < FEWEST_REPLIES:
        raise PersonaError(f"{len(trial.held.cases)} replies are too few to compare: ask for {FEWEST_REPLIES} or more.")
    answers: list[Answers] = []
    stopped = ""
    try:
        # In the order in which they were sent, each prompt begins as the last did, and need not be read anew.
        for case in sorted(trial.held.cases, key=lambda case: (case.chat, case.reply[0].order)):
            answers.append(await trial.answer(case))
            progress()
    except ModelError as error:
        if len(answers) < FEWEST_REPLIES:
            raise
        stopped = f"Stopped after {len(answers)} of {len(trial.held.cases)} replies. {error}"
    answers.sort(key=lambda one: trial.held.cases.index(one.case))
    return await asyncio.to_thread(_report, trial, answers, stopped)


def _report(trial: Trial, answers: Sequence[Answers], stopped: str) -> Report:
    persona = trial.persona
    real = [one.case.real for one in answers]
    rivals = {
        "persona": [one.persona for one in answers],
        "plain": [one.plain for one in answers],
        "earlier": [one.earlier for one in answers],
    }
    vocabulary = function_words(text for case in trial.held.earlier for text in case.real)
    scores = {
        who: Score(separation(real, replies, vocabulary), _closeness(persona.memory, real, replies))
        for who, replies in rivals.items()
    }
    habits = _habits({"real": real, **rivals})
    return Report(persona.name, persona.model.name, trial.held.cutoff.time, scores, habits, answers, stopped)


def _closeness(memory: Memory, real: Sequence[Bubbles], other: Sequence[Bubbles]) -> Estimate:
    from scipy.stats import t

    first, second = (memory.embed([" ".join(reply) for reply in replies]) for replies in (real, other))
    cosines = [float(a @ b) for a, b in zip(first, second, strict=True)]
    margin = float(t.ppf(0.975, len(cosines) - 1)) * stdev(cosines) / math.sqrt(len(cosines))
    return Estimate(fmean(cosines), fmean(cosines) - margin, fmean(cosines) + margin)


def _habits(replies: dict[str, Sequence[Bubbles]]) -> list[HabitComparison]:
    """The habits that can be measured for all four, and that at least one of them has."""
    texts = {who: [bubble for reply in theirs for bubble in reply] for who, theirs in replies.items()}
    bursts = HabitComparison(
        "Messages per reply", "messages", {who: len(texts[who]) / len(replies[who]) for who in replies}
    )
    habits: dict[str, HabitComparison] = {}
    for who in list(replies)[1:]:
        for row in styler.compare(texts["real"], texts[who]):
            habits.setdefault(row.label, HabitComparison(row.label, row.unit, {"real": row.first})).values[who] = (
                row.second
            )
    return [h for h in (bursts, *habits.values()) if len(h.values) == len(replies) and any(h.values.values())]
