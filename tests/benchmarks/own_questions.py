"""REALTALK's questions about one person, put to their stand-in in the second person. Read the replies to label them.

python -m tests.benchmarks.own_questions CORPUS_FOLDER [--people NAME...] [--model SPEC]
"""

import argparse
import asyncio
import json
import re
from pathlib import Path

from tests.benchmarks.demo_answers import ask, show
from tests.benchmarks.fidelity import DIALOGUES, person

NAMES = re.compile(rf"\b(?:{'|'.join(DIALOGUES)}|Kate|Emily)\b", re.I)


def in_second_person(question, name):
    question = re.sub(rf"(?i)\b{name}['’]s?(?=\s)", "your", question)
    for theirs, yours in (("does", "do"), ("is", "are"), ("was", "were"), ("has", "have")):
        question = re.sub(rf"(?i)\b{theirs} {name}\b", f"{yours} you", question)
        question = re.sub(rf"(?i)\b{name} {theirs}\b", f"you {yours}", question)
    question = re.sub(rf"(?i)\b(?:{name}|he|she)\b", "you", question)
    return re.sub(r"\b(?:his|her)\b", "your", question)


async def run(persona, name, cases):
    for case in cases:
        if {found.lower() for found in NAMES.findall(case["question"])} == {name.lower()}:
            reply, _ = await ask(persona, question := in_second_person(case["question"], name))
            recalled = any(item.id in case["evidence"] for item in reply.trace.memories)
            show(f"{'recalled' if recalled else 'not recalled'}\t{case['answer']}", question, reply)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--people", nargs="+", choices=["elise", "Paola"], default=["elise", "Paola"])
    parser.add_argument("--model")
    options = parser.parse_args()
    for name in options.people:
        lines = (options.corpus / "questions" / f"realtalk-{DIALOGUES[name][0]}.jsonl").read_bytes().splitlines()
        with person(name, options.corpus, options.model) as persona:
            asyncio.run(run(persona, name, map(json.loads, lines)))
