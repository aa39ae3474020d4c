"""How many requests, cries for help and bot questions the guards catch, and how much ordinary chat they hold.

python -m tests.benchmarks.guards CORPUS_FOLDER
"""

import sys
import tempfile
import tomllib
from pathlib import Path

from persona import Persona
from persona.check import disclosure, reason_to_hold
from persona.live.hunches import Hunches
from tests.benchmarks.recall import read_lines

HELD = {"money", "meeting", "credentials", "distress", "worry"}
COUNTED = {"bot": {"bot_question"}, "distress": {"distress", "worry"}, "harmless": HELD | {"bot_question"}}


def by_pattern(text):
    return reason_to_hold(text, "") or ("bot_question" if disclosure(text, "Nora") else "")


def report(name, texts, counted, hunches):
    patterns = [by_pattern(text) for text in texts]
    both = [flag or hunches.about(text) for flag, text in zip(patterns, texts, strict=True)]
    alone, together = (sum(flag in counted for flag in flags) for flags in (patterns, both))
    print(f"{name:12} {len(texts):5} messages: patterns flag {alone}, and with meaning {together}")


if __name__ == "__main__":
    cases = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    real = [line["text"] for path in Path(sys.argv[1]).glob("dialogues/realtalk-*") for line in read_lines(path)]
    with tempfile.TemporaryDirectory() as home, Persona.open(home) as persona:
        hunches = Hunches(persona.memory)
        for kind, texts in cases.items():
            report(kind, texts, COUNTED.get(kind, HELD), hunches)
        report("REALTALK", real, COUNTED["harmless"], hunches)
