"""`persona eval` for people of the REALTALK dialogues, each with all of their chats, and for them all together.

python -m tests.benchmarks.fidelity CORPUS_FOLDER [--replies N] [--people NAME...] [--model SPEC] [--html FOLDER]

Dialogues 1 and 4 are kept aside: nothing may be tuned on elise, Paola or Emi.
"""

import argparse
import asyncio
import math
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean, median

from persona import Persona
from persona.fidelity import Trial, evaluate
from persona.fidelity.classifier import Estimate

DIALOGUES = {"elise": [1], "Paola": [4], "Emi": [1, 4], "Nicolas": [5, 6], "Nebraas": [5, 7], "Vanessa": [6, 7]}


@contextmanager
def person(name, corpus, model=None):
    with tempfile.TemporaryDirectory() as home, Persona.open(home, model=model) as persona:
        persona.import_exports([corpus / "dialogues" / f"realtalk-{n}.jsonl" for n in DIALOGUES[name]], me=name)
        persona.memory.index_pending()
        yield persona


def pooled(estimates):
    """The mean of independent estimates."""
    value = fmean(one.value for one in estimates)
    below = math.hypot(*(one.value - one.low for one in estimates)) / len(estimates)
    above = math.hypot(*(one.high - one.value for one in estimates)) / len(estimates)
    return Estimate(value, value - below, value + above)


def shape(replies):
    words = median(len(" ".join(bubbles).split()) for bubbles in replies)
    asking = fmean(any("?" in bubble for bubble in bubbles) for bubbles in replies)
    return f"{words:g} words, {median(map(len, replies)):g} bubbles, {asking:.0%} ask"


def shown(estimate):
    return f"{estimate.value:.2f} ({estimate.low:.2f} to {estimate.high:.2f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--replies", type=int, default=80)
    parser.add_argument("--people", nargs="+", choices=DIALOGUES, default=["elise", "Paola"])
    parser.add_argument("--model")
    parser.add_argument("--seed", type=int, default=0, help="which held-out replies are drawn")
    parser.add_argument("--html", type=Path, help="a folder for each person's report")
    options = parser.parse_args()
    reports = []
    for name in options.people:
        with person(name, options.corpus, options.model) as persona:
            trial = Trial(persona, options.replies, options.seed)
            reports.append(report := asyncio.run(evaluate(trial, lambda: print(".", end="", file=sys.stderr))))
        print(f"\n{name}, {len(report.answers)} replies; the real ones: {shape([a.case.real for a in report.answers])}")
        for who, score in report.scores.items():
            replies = [getattr(answers, who) for answers in report.answers]
            print(f"  {who}: AUC {shown(score.style)}, meaning {shown(score.meaning)}, {shape(replies)}", flush=True)
        if options.html:
            options.html.mkdir(parents=True, exist_ok=True)
            (options.html / f"{name}.html").write_text(report.as_html(), encoding="utf-8")
    ours, plain = (pooled([report.scores[who].style for report in reports]) for who in ("persona", "plain"))
    print(f"pooled AUC {shown(ours)} against {shown(plain)}; beyond chance: {ours.clearly_below(plain)}")


if __name__ == "__main__":
    main()
