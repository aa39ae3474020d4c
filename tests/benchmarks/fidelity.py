"""`persona eval` for the three people of REALTALK's dialogues 5, 6 and 7, each with both of their chats.

python -m tests.benchmarks.fidelity CORPUS_FOLDER [--replies N] [--people NAME...] [--model SPEC] [--html FOLDER]
"""

import argparse
import asyncio
import sys
import tempfile
import time
from pathlib import Path

from persona import Persona
from persona.fidelity import Trial, evaluate

DIALOGUES = {"Nicolas": (5, 6), "Nebraas": (5, 7), "Vanessa": (6, 7)}


def measure(name, options):
    with tempfile.TemporaryDirectory() as home, Persona.open(home, model=options.model) as persona:
        paths = [options.corpus / "dialogues" / f"realtalk-{number}.jsonl" for number in DIALOGUES[name]]
        persona.import_exports(paths, me=name)
        persona.memory.index_pending()
        started = time.monotonic()
        trial = Trial(persona, options.replies, options.seed)
        report = asyncio.run(evaluate(trial, lambda: print(".", end="", file=sys.stderr, flush=True)))
        print(file=sys.stderr)
        return report, time.monotonic() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--replies", type=int, default=80)
    parser.add_argument("--people", nargs="+", choices=DIALOGUES, default=list(DIALOGUES))
    parser.add_argument("--model")
    parser.add_argument("--seed", type=int, default=0, help="which held-out replies are drawn")
    parser.add_argument("--html", type=Path, help="a folder for each person's report")
    options = parser.parse_args()
    print(
        "| person | replies | AUC: Persona | plain prompt | own earlier | meaning: Persona, plain, chance | ahead | s |"
    )
    print("|" + " --- |" * 8)
    for name in options.people:
        report, seconds = measure(name, options)
        styles = [score.style for score in report.scores.values()]
        ahead = (
            "clearly" if styles[0].clearly_below(styles[1]) else "yes" if styles[0].value < styles[1].value else "no"
        )
        cells = [name, len(report.answers), *(f"{s.value:.2f} ({s.low:.2f} to {s.high:.2f})" for s in styles)]
        cells += [", ".join(f"{score.meaning.value:.2f}" for score in report.scores.values()), ahead, round(seconds)]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
        if options.html:
            options.html.mkdir(parents=True, exist_ok=True)
            (options.html / f"{name}.html").write_text(report.as_html(), encoding="utf-8")


if __name__ == "__main__":
    main()
