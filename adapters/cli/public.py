"""`persona public`, and the taking back of what it lists."""

from typing import TYPE_CHECKING

import typer

from adapters.cli.fact_lines import one_line, show
from adapters.cli.session import Demo, Json, note, open_persona, print_json

if TYPE_CHECKING:
    from persona import Persona

app = typer.Typer()


@app.command()
def public(json: Json = False, demo: Demo = False) -> None:
    """List all that anyone who talks to your stand-in may learn."""
    from persona.services.audiences import what_is_public

    with open_persona(demo, create=True) as persona:
        found = what_is_public(persona)
        texts = {"name": found.name, "card": found.card, "status": found.status}
        for kind, text in texts.items():
            if text:
                print_json({"kind": kind, "text": text}) if json else print(one_line(f"Your {kind}: {text}"))
        for chat, count in found.chats:
            record = {"kind": "chat", "chat": chat.name, "number": chat.id, "messages": count}
            print_json(record) if json else print(one_line(f"Public messages in {chat.label}: {count:,}"))
        show(persona, found.facts, json)
        if found.chats or found.facts:
            note("`persona share --undo` makes a REF private again, or with --chat NAME a whole chat.")
        else:
            note("No message or fact is public.")


def take_back(persona: "Persona", refs: list[int], chat: str | None, json: bool) -> None:
    from persona.services.audiences import make_private

    chats, erased = make_private(persona, refs, chat)
    show(persona, persona.facts.get(refs), json)
    for found in chats:
        note(f"{found.label} is private.")
    if erased:
        note(f"Replies and facts that were made from it for others were erased: {erased:,}.")
