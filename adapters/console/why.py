"""Shows what lay behind a reply."""

from collections.abc import Sequence

from rich.table import Table
from rich.text import Text

from persona.services.values import Item
from persona.text.printing import printable
from persona.turn import Trace


def explain(trace: Trace) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")

    def section(title: str, rows: Sequence[str]) -> None:
        for number, row in enumerate(rows or ["none"]):
            table.add_row("" if number else title, Text(printable(row)))

    section("memories", [_memory(item) for item in trace.memories])
    section("samples", [f"{_joined(sample.turn)}  →  {_joined(sample.reply)}" for sample in trace.samples])
    for step in trace.steps:
        section(step.name, [step.detail])
    section("timings", [", ".join(f"{name} {seconds * 1000:.0f} ms" for name, seconds in trace.seconds.items())])
    return table


def _memory(item: Item) -> str:
    where = ", ".join(filter(None, [f"{item.time:%Y-%m-%d}" if item.time else "", item.chat]))
    return f"#{item.ref} ({where}) {item.sender if item.kind == 'message' else item.kind}: {item.text}"


def _joined(items: Sequence[Item]) -> str:
    return " / ".join(item.text for item in items)
