"""`persona people`: who may talk, and who is who."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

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
        rows = _rows(persona)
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
    _update(context, demo, who, "Allowed {}.", access="allowed")


@people.command()
def block(context: typer.Context, who: Who, demo: Demo = False) -> None:
    """Ignore a person everywhere, or a group."""
    _update(context, demo, who, "Blocked {}.", access="blocked")


@people.command()
def mode(context: typer.Context, who: Who, mode: ModeOption, demo: Demo = False) -> None:
    """Answer a chat by itself, after your approval, or not at all."""
    _update(context, demo, who, f"{{}} is on {mode}.", mode=mode.value, distress=False)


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
    from persona.live.directory import GROUP_WARNING, Directory

    with _open(context, demo) as persona:
        directory = Directory(persona.memory)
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
    from persona.live.directory import Directory

    with _open(context, demo) as persona:
        directory = Directory(persona.memory)
        _say(directory.unpair(directory.find_any(who)))


def _open(context: typer.Context, demo: bool) -> "Persona":
    return open_persona(demo or context.obj, create=True)


def _say(text: str) -> None:
    console().print(text, soft_wrap=True)


def _update(context: typer.Context, demo: bool, who: str, done: str, **columns: object) -> None:
    from persona.live.directory import Directory

    with _open(context, demo) as persona:
        directory = Directory(persona.memory)
        live_chat = directory.find(who)
        directory.live_chats.update(live_chat.id, **columns)
        _say(done.format(live_chat.chat.label))


def _rows(persona: "Persona") -> list[dict[str, Any]]:
    from memory.pairing import paired_chats
    from persona.live.directory import Directory, mode_of

    live_chats = {live_chat.id: live_chat for live_chat in Directory(persona.memory).listed()}
    return [
        {
            "chat": chat.id,
            "name": chat.name or chat.key,
            "platform": chat.platform,
            "kind": "business" if live_chat and live_chat.via else chat.kind,
            "access": live_chat.access if live_chat else "imported",
            "mode": mode_of(live_chat, persona.settings) if live_chat and live_chat.access == "allowed" else None,
            "paired": [other.id for other in paired_chats(persona.memory, chat)],
        }
        for chat in persona.memory.people.chats()
        if (live_chat := live_chats.get(chat.id)) or (chat.name and not chat.live)
    ]
