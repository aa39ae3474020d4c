"""`persona people`: who may talk, and who is who."""

from dataclasses import asdict
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from adapters.cli.fact_lines import one_line
from adapters.cli.session import Demo, Json, can_ask, console, note, open_persona, print_json

if TYPE_CHECKING:
    from persona import Persona

app = typer.Typer()
people = typer.Typer(invoke_without_command=True)
app.add_typer(people, name="people")

Who = Annotated[str, typer.Argument(metavar="CHAT", help="A name, a '#number' from the list, or PLATFORM:USER_ID.")]


class ModeOption(StrEnum):
    auto = "auto"
    approve = "approve"
    off = "off"


@people.callback()
def overview(context: typer.Context, json: Json = False, demo: Demo = False) -> None:
    """List, allow, block and pair people and groups."""
    context.obj = demo
    if context.invoked_subcommand is None:
        list_chats(context, json, demo)


@people.command("list")
def list_chats(context: typer.Context, json: Json = False, demo: Demo = False) -> None:
    """List every chat, imported or live."""
    from rich.table import Table

    with _open(context, demo) as persona:
        rows = [asdict(summary) for summary in persona.people.summaries()]
    if json:
        for row in rows:
            print_json(row)
    elif rows:
        table = Table("chat", "name", "platform", "kind", "access", "mode", "paired with", box=None, pad_edge=False)
        for row in rows:
            name = one_line(row["name"])
            paired = " ".join(f"#{other}" for other in row["paired"])
            table.add_row(f"#{row['chat']}", name, row["platform"], row["kind"], row["access"], row["mode"], paired)
        console().print(table)
    else:
        note("There is nobody yet: run `persona import`, or `persona serve` and write to the bot.")


@people.command()
def allow(context: typer.Context, who: Who, demo: Demo = False) -> None:
    """Let a person talk to the bot, or a group's members talk in that group."""
    with _open(context, demo) as persona:
        _say(f"Allowed {persona.people.set_access(who, 'allowed').label}.")


@people.command()
def block(context: typer.Context, who: Who, demo: Demo = False) -> None:
    """Ignore a person everywhere, or a group."""
    with _open(context, demo) as persona:
        _say(f"Blocked {persona.people.set_access(who, 'blocked').label}.")


@people.command()
def mode(context: typer.Context, who: Who, mode: ModeOption, demo: Demo = False) -> None:
    """Answer a chat by itself, after your approval, or not at all."""
    with _open(context, demo) as persona:
        _say(f"{persona.people.set_mode(who, mode.value).label} is on {mode}.")


@people.command()
def pair(
    context: typer.Context,
    who: Who,
    imported: Annotated[str, typer.Argument(help="An imported chat's name, or any chat's '#number'.")],
    yes: Annotated[bool, typer.Option("--yes", help="Pair a group without asking.")] = False,
    demo: Demo = False,
) -> None:
    """Give a chat the history and style of an imported one."""
    from persona.errors import PersonaError
    from persona.live.directory import GROUP_WARNING

    with _open(context, demo) as persona:
        directory = persona.people.directory
        other = directory.find_history(imported)
        chat = directory.find_any(who, but=other)
        if chat.kind == other.kind == "group":
            _say(GROUP_WARNING.format(other.label))
            if not yes and not can_ask():
                raise PersonaError("Pairing a group needs your consent: add --yes.")
            if not yes:
                typer.confirm("Pair them?", abort=True)
        _say(directory.pair(chat, other))


@people.command()
def unpair(context: typer.Context, who: Who, demo: Demo = False) -> None:
    """Take a paired history away, and erase the replies that were drawn from it."""
    with _open(context, demo) as persona:
        directory = persona.people.directory
        _say(directory.unpair(directory.find_any(who)))


def _open(context: typer.Context, demo: bool) -> "Persona":
    return open_persona(demo or context.obj, create=True)


def _say(text: str) -> None:
    console().print(text, soft_wrap=True)
