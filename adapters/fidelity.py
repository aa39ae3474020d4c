"""The fidelity report and the blind game, in the terminal."""

from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager
from random import Random

from prompt_toolkit import PromptSession
from rich import box
from rich.console import Console
from rich.panel import Panel
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table
from rich.text import Text

from persona.fidelity import Report, Trial
from persona.fidelity.classifier import Estimate
from persona.fidelity.game import Round, result, rounds
from persona.fidelity.report import LABELS
from persona.text.printing import printable

CONTEXT_MESSAGES = 6


@contextmanager
def counting(console: Console, total: int) -> Iterator[Callable[[], None]]:
    """A progress bar, and the function that moves it on."""
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as progress:
        task = progress.add_task("Answering held-out messages", total=total)
        yield lambda: progress.advance(task)


def show_report(console: Console, report: Report) -> None:
    console.print("\n".join(["", *report.findings]), style="bold")
    console.print(printable(report.basis), style="dim")
    scores = Table("Against your real replies", "Told apart", "Close in meaning", box=box.SIMPLE_HEAD)
    for who, label in LABELS.items():
        scores.add_row(label, _figure(report.scores[who].style), _figure(report.scores[who].meaning))
    console.print(scores)
    console.print(
        "Told apart: a classifier's AUC. Lower is better, and at 0.50 it is guessing.\n"
        "Close in meaning: higher is better. Your earlier replies show chance.\n"
        "In brackets: 95% intervals.",
        style="dim",
    )
    habits = Table("Habit", box=box.SIMPLE_HEAD)
    for label in "You", *LABELS.values():
        habits.add_column(label, justify="right")
    for habit in report.habits:
        habits.add_row(habit.label, *map(habit.shown, ("real", *LABELS)))
    console.print(habits)


def _figure(figure: Estimate) -> Text:
    return Text.assemble((f"{figure.value:.2f}", "bold"), (f" ({figure.low:.2f} to {figure.high:.2f})", "dim"))


async def play(console: Console, trial: Trial) -> None:
    """Ask round after round, until they run out or the player leaves."""
    console.print(printable(f"One reply is really {trial.persona.name}'s, and one is an imitation. Which is real?"))
    session: PromptSession[str] = PromptSession()
    right = played = 0
    try:
        async with aclosing(rounds(trial, Random())) as game:
            while True:
                with console.status("Writing an imitation"):
                    current = await anext(game, None)
                if not current:
                    break
                _show_round(console, current, played + 1)
                choice = ""
                while choice not in ("1", "2", "q"):
                    choice = (await session.prompt_async("Which is real? 1, 2, or q to stop: ")).strip().lower()
                if choice == "q":
                    break
                found = int(choice) == current.real + 1
                right, played = right + found, played + 1
                said = "Right." if found else f"Fooled: it was {current.real + 1}."
                console.print(said, style="green" if found else "red")
    except (EOFError, KeyboardInterrupt):
        pass
    finally:
        if played:
            console.print(f"\n{result(right, played)}", style="bold")


def _show_round(console: Console, current: Round, number: int) -> None:
    case = current.case
    console.print()
    console.rule(f"Round {number}", align="left")
    before = [item for exchange in case.window for item in (*exchange.turn, *exchange.reply)]
    for item in [item for item in before if item.ref >= case.opening.ref][-CONTEXT_MESSAGES:]:
        console.print(printable(f"{item.sender}: {item.text}"), style="dim")
    for item in case.heard:
        console.print(printable(f"{item.sender}: {item.text}"), style="bold")
    for label, bubbles in enumerate(current.options, 1):
        console.print(Panel(Text(printable("\n".join(bubbles))), title=str(label), title_align="left", width=70))
