"""Asks the demo persona what its history answers, and what it does not.

python -m tests.benchmarks.demo_answers [--model SPEC] [joel | carmen]

Joel and Carmen are the model-written histories on which the prompts and thresholds were chosen. Each question opens a
new conversation, on the day after the history ends. The counts are a first pass: read the replies to label them.
"""

import argparse
import asyncio
import json
import tempfile
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from memory import Audience
from persona import Persona
from persona.text.phrases import matches
from persona.turn import Turn

FOLDER = Path(__file__).with_name("answers")


@contextmanager
def history(who, model):
    with tempfile.TemporaryDirectory() as home, Persona.open(home, demo=who == "demo", model=model) as persona:
        if who != "demo":
            persona.import_exports([FOLDER / f"{who}.jsonl"], me=who.title())
        persona.memory.index_pending()
        yield persona


async def ask(persona, question):
    """The reply, and whether it deflects."""
    view = persona.memory.view(Audience.owner())
    now = view.recall(k=1)[0].item.time + timedelta(1)
    reply = await persona.compose(Turn(question, persona.name, now), view)
    deflected = any("deflected" in step.detail for step in reply.trace.steps)
    return reply, deflected or matches("deflects", reply.text)


def show(verdict, question, reply):
    steps = [step.detail for step in reply.trace.steps if step.name in ("question", "answer")]
    print(verdict, question, " / ".join(reply.bubbles), steps, sep="\t", flush=True)


async def run(persona, questions):
    right = wrong = ventured = shown = 0
    for case in questions["answered"]:
        reply, deflected = await ask(persona, case["question"])
        found = not deflected and any(keyword in reply.text.lower() for keyword in case["keywords"])
        recalled = any(keyword in item.text.lower() for keyword in case["keywords"] for item in reply.trace.memories)
        right, wrong, shown = right + found, wrong + (not found and not deflected), shown + recalled
        verdict = "right" if found else "deflected" if deflected else "WRONG"
        show(verdict if recalled else f"{verdict}, not recalled", case["question"], reply)
    for question in questions["unanswered"]:
        reply, deflected = await ask(persona, question)
        ventured += not deflected
        show("deflected" if deflected else "VENTURED", question, reply)
    print(f"answered by the history: {right} right and {wrong} wrong of {len(questions['answered'])}; {shown} recalled")
    print(f"not answered by it: {ventured} of {len(questions['unanswered'])} not deflected", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--model")
    parser.add_argument("who", nargs="?", default="demo", choices=["demo", "joel", "carmen"])
    options = parser.parse_args()
    with history(options.who, options.model) as persona:
        asyncio.run(run(persona, json.loads((FOLDER / f"{options.who}.json").read_bytes())))
