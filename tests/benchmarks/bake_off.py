"""Compares candidates for the embedded model, each continuing the transcript and with a chat prompt.

python -m tests.benchmarks.bake_off CORPUS_FOLDER [--models SPEC...] [--turns N]

It uses only the histories of development: every other question about Carmen, and a run of Nicolas's held-out turns.
"""

import argparse
import asyncio
import json
import tempfile
from pathlib import Path
from statistics import fmean, median

from persona import Persona
from persona.fidelity import Trial
from tests.benchmarks.demo_answers import FOLDER, history, run

MODELS = ["ibm-granite/granite-3.3-2b-instruct", "HuggingFaceTB/SmolLM3-3B", "HuggingFaceTB/SmolLM2-1.7B-Instruct"]


class ChatOnly:
    """A model that cannot continue a text. What is asked at temperature 0 is answered once, for both ways."""

    paid = False

    def __init__(self, model, known):
        self.name, self.context, self.count_tokens = model.name, model.context, model.count_tokens
        self._model, self._known = model, known

    async def complete(self, request):
        if request.temperature or repr(request) not in self._known:
            self._known[repr(request)] = await self._model.complete(request)
        return self._known[repr(request)]


class Continuing(ChatOnly):
    def __init__(self, model, known):
        super().__init__(model, known)
        self.continue_answer, self.read_ahead = model.continue_answer, model.read_ahead


async def converse(persona, turns):
    trial = Trial(persona, 1000)
    cases = sorted(trial.held.cases, key=lambda case: case.reply[0].order)[:turns]
    replies = []
    for case in cases:
        replies.append((await trial.imitate(case)).bubbles)
        print("turn", repr(case.turn.text), " / ".join(replies[-1]), sep="\t", flush=True)
    real, made = ([" ".join(bubbles) for bubbles in each] for each in ([case.real for case in cases], replies))
    meaning = fmean((persona.memory.embed(real) * persona.memory.embed(made)).sum(axis=1))
    words = [median(len(text.split()) for text in texts) for texts in (made, real)]
    print(f"{len(cases)} turns: meaning {meaning:.2f}, {words[0]} words against {words[1]}", flush=True)


def compare(spec, corpus, turns):
    questions = {kind: cases[::2] for kind, cases in json.loads((FOLDER / "carmen.json").read_bytes()).items()}
    with history("carmen", spec) as carmen, tempfile.TemporaryDirectory() as home, Persona.open(home) as nicolas:
        nicolas.import_exports([corpus / "dialogues" / "realtalk-5.jsonl"], me="Nicolas")
        nicolas.memory.index_pending()
        model, known = carmen.model, {}
        for way in (Continuing, ChatOnly):
            print(f"== {spec}, {way.__name__}", flush=True)
            carmen.model = nicolas.model = way(model, known)
            asyncio.run(run(carmen, questions))
            asyncio.run(converse(nicolas, turns))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--models", nargs="+", default=[f"local:{name}" for name in MODELS])
    parser.add_argument("--turns", type=int, default=16)
    options = parser.parse_args()
    for spec in options.models:
        compare(spec, options.corpus, options.turns)
