"""How set-up speaks and asks."""

import getpass
import re
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer
from rich.progress import Progress
from rich.status import Status
from rich.table import Table
from rich.text import Text

from adapters.console.screen import SafeConsole
from persona.resources import render
from persona.services.findings import Finding
from persona.text.printing import printable

_COLOURS = {"ok": "green", "off": "dim", "note": "yellow", "problem": "bold red"}
_ADVICE_TO_SET_UP = re.compile(r", (or|and) [\w ]+`persona setup`(?=\.$)")


class Talk:
    def __init__(self, can_ask: bool) -> None:
        self.can_ask = can_ask
        self.problems = 0
        self._console = SafeConsole()
        self._aside = SafeConsole(stderr=True)

    def heading(self, text: str) -> None:
        self._console.print(f"\n{text}", style="bold cyan")

    def say(self, text: str) -> None:
        self._console.print(printable(text), soft_wrap=not self._console.is_terminal)

    def explain(self, page: str, **values: object) -> None:
        for line in render(f"setup/{page}.txt", **values).split("\n"):
            indent = " " * (bullet.end() if (bullet := re.match(r"- |\d\. ", line)) else 0)
            fits = textwrap.fill(line, self._console.width, subsequent_indent=indent, break_on_hyphens=False)
            self.say(fits if self._console.is_terminal else line)

    def to_copy(self, text: str) -> None:
        """On a line of its own that is never broken."""
        self._console.print(f"  {printable(text)}", style="bold", soft_wrap=True)

    def working(self, text: str) -> Status:
        return self._aside.status(Text(text, style="dim"))

    @contextmanager
    def progress(self, text: str) -> Iterator[Callable[[int, int], None]]:
        """A bar that appears with the first report, since a download may draw its own before that."""
        bar = Progress(console=self._aside, transient=True)
        task = bar.add_task(text)

        def update(done: int, total: int) -> None:
            bar.start()
            bar.update(task, completed=done, total=total)

        try:
            yield update
        finally:
            bar.stop()

    def show(self, *findings: Finding) -> None:
        for finding in findings:
            text = _ADVICE_TO_SET_UP.sub("", finding.text) if self.can_ask else finding.text  # They are in it.
            label = Text.assemble((f"{finding.state:8}", _COLOURS[finding.state]), f"{finding.topic:13}")
            if self._console.is_terminal:
                row = Table.grid()
                row.add_column(no_wrap=True, min_width=len(label))
                row.add_column(overflow="fold")
                row.add_row(label, Text(printable(text)))
                self._console.print(row)
            else:
                self.say(f"{label.plain}{text}")

    def report(self, *findings: Finding) -> None:
        self.show(*findings)
        self.count(*findings)

    def count(self, *findings: Finding) -> None:
        """These findings stand, so their problems decide the exit status."""
        self.problems += sum(finding.state == "problem" for finding in findings)

    def confirm(self, question: str, default: bool) -> bool:
        """No, where nobody can be asked."""
        return self.can_ask and typer.confirm(question, default)

    def ask(self, question: str, default: str = "") -> str:
        return str(typer.prompt(question, default, show_default=bool(default))).strip()

    def secret(self, question: str) -> str:
        # Typer's hidden prompt asks before it switches the echo off, so a quick paste would show.
        try:
            return getpass.getpass(f"{question} (not shown): ").strip()
        except (KeyboardInterrupt, EOFError):
            self.say("")
            raise typer.Abort from None

    def choose(self, question: str, options: dict[str, str], default: str) -> str:
        """One of the options, each with its description, by number or by name."""
        names = list(options)
        width = max(map(len, names))
        for number, name in enumerate(names, 1):
            self.say(f"{number:3}  {name:{width}}  {options[name]}".rstrip())
        by_answer = {name.lower(): name for name in names} | {str(n): name for n, name in enumerate(names, 1)}
        while (answer := self.ask(question, default).lower()) not in by_answer:
            self.say(f"Type a number from 1 to {len(names)}, or a name from the list.")
        return by_answer[answer]
