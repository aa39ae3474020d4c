"""Ten model-written conversations of small talk with the demo persona. Read the replies to label them.

python -m tests.benchmarks.small_talk [--model SPEC]
"""

import argparse
import asyncio
from itertools import cycle
from pathlib import Path

from tests.benchmarks.demo_answers import history, show


async def run(persona):
    conversations = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    turns = deflected = 0
    for friend, conversation in zip(cycle(["Maya", "Theo", "Gus"]), conversations):
        persona.dialogue(friend).clear()
        for text in conversation.split(" | "):
            reply = await persona.reply(text, as_contact=friend)
            is_stock = any(step.name == "check" for step in reply.trace.steps)
            turns, deflected = turns + 1, deflected + is_stock
            show(f"held: {reply.held}" if reply.held else "STOCK" if is_stock else friend, text, reply)
    print(f"{deflected} of {turns} turns got a deflection or a stock line")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--model")
    with history("demo", parser.parse_args().model) as persona:
        asyncio.run(run(persona))
