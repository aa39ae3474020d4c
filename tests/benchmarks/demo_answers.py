"""Asks the demo persona what its history answers, and what it does not.

python -m tests.benchmarks.demo_answers [--model SPEC] [joel | carmen]

Joel and Carmen are the model-written histories on which the reader was chosen and its thresholds were set.
Each question opens a new conversation. The counts are a first pass: read the replies to label them.
"""

import argparse
import asyncio
import json
import tempfile
from datetime import datetime
from pathlib import Path

from memory import Audience
from persona import Persona
from persona.check.phrases import matches
from persona.turn import Turn


async def ask(persona, question):
    reply = await persona.compose(Turn(question, persona.name, datetime.now()), persona.memory.view(Audience.owner()))
    stock = any(step.name == "check" for step in reply.trace.steps)
    return " / ".join(reply.bubbles), stock or matches("deflects", reply.text)


async def run(persona, questions):
    right = wrong = ventured = 0
    for case in questions["answered"]:
        text, deflected = await ask(persona, case["question"])
        found = not deflected and any(keyword in text.lower() for keyword in case["keywords"])
        right, wrong = right + found, wrong + (not found and not deflected)
        print("right" if found else "deflected" if deflected else "WRONG", case["question"], text, sep="\t", flush=True)
    for question in questions["unanswered"]:
        text, deflected = await ask(persona, question)
        ventured += not deflected
        print("deflected" if deflected else "VENTURED", question, text, sep="\t", flush=True)
    print(f"answered by the history: {right} right and {wrong} wrong of {len(questions['answered'])}")
    print(f"not answered by it: {ventured} of {len(questions['unanswered'])} not deflected")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--model")
    parser.add_argument("who", nargs="?", default="demo", choices=["demo", "joel", "carmen"])
    options = parser.parse_args()
    path, demo = Path(__file__).with_name("answers") / f"{options.who}.json", options.who == "demo"
    with tempfile.TemporaryDirectory() as home, Persona.open(home, demo=demo, model=options.model) as persona:
        if not demo:
            persona.import_exports([path.with_suffix(".jsonl")], me=options.who.title())
        persona.memory.index_pending()
        asyncio.run(run(persona, json.loads(path.read_bytes())))
