"""The `persona` command. Each module beside this one holds a group of commands."""

import errno
import io
import sqlite3
import sys

import typer

from adapters.cli import chat, facts, fidelity, importing, people, public, recall, routes, serve, setup, style
from persona.errors import PersonaError
from persona.text.printing import printable

app = typer.Typer(
    help="A chatbot that texts like you. Start with: persona chat --demo",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # A rich traceback prints local variables, which here are keys and private messages.
    pretty_exceptions_enable=False,
)
for group in (chat, importing, recall, style, fidelity, facts, public, setup, serve, people, routes):
    app.add_typer(group.app)


def main() -> None:
    """Run the command, and turn each failure that the user can put right into one sentence."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (PersonaError, OSError, sqlite3.Error) as error:
        sys.exit(printable(explain(error)))


def explain(error: Exception) -> str:
    if getattr(error, "errno", None) == errno.ENOSPC or "disk is full" in str(error):
        return "The disk is full, and what was stored before is safe: free some space and try again."
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'} cannot be used ({error.strerror or error}): check it and try again."
    if type(error).__module__ == "sqlite3":
        return f"The persona's memory.sqlite cannot be used ({error}): check the disk, then run `persona doctor`."
    return str(error)
