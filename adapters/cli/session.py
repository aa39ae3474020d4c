"""What every command shares: its options, its persona and its two output streams."""

import json
import sys
from functools import cache
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rich.console import Console

    from persona import Persona

Demo = Annotated[bool, typer.Option("--demo", help="Use the bundled persona instead of your own.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines and nothing else.")]
ModelSpec = Annotated[str | None, typer.Option("--model", metavar="SPEC", help="The model, as PROVIDER:NAME.")]


def open_persona(demo: bool, model: str | None = None, *, create: bool = False) -> "Persona":
    """The persona to work on, for use in a `with`. Without `create`, it must have a history."""
    from persona import Persona

    return Persona.open(demo=demo, model=model, create=create, notify=note)


@cache
def console(*, stderr: bool = False) -> "Console":
    """Results go to standard output, progress and notes to standard error."""
    from adapters.console.screen import SafeConsole

    return SafeConsole(stderr=stderr)


def note(text: str) -> None:
    console(stderr=True).print(text, style="dim", soft_wrap=True)


def print_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def can_ask() -> bool:
    return sys.stdin.isatty()
