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
    from datetime import date

    from memory import Audience
    from memory.facts import Facts
    from memory.publishing import public_chats
    from persona.card import read_card
    from persona.live.status import status_on

    with open_persona(demo, create=True) as persona:
        memory = persona.memory
        texts = {
            "name": persona.name_for(Audience.public()),
            "card": read_card(persona.home),
            "status": status_on(memory, date.today()),
        }
        for kind, text in texts.items():
            if text:
                print_json({"kind": kind, "text": text}) if json else print(one_line(f"Your {kind}: {text}"))
        for chat, count in (chats := public_chats(memory)):
            record = {"kind": "chat", "chat": chat.name, "number": chat.id, "messages": count}
            print_json(record) if json else print(one_line(f"Public messages in {chat.label}: {count:,}"))
        drawn = Facts(memory).listed("fact", "observation", "document", "summary")
        show(persona, facts := [item for item in drawn if item.scope == "public"], json)
        if chats or facts:
            note("`persona share --undo` makes a REF private again, or with --chat NAME a whole chat.")
        else:
            note("No message or fact is public.")


def take_back(persona: "Persona", refs: list[int], chat: str | None, json: bool) -> None:
    from memory import Audience
    from memory.publishing import unpublish

    memory = persona.memory
    chats = memory.people.find_chats(chat) if chat else []
    erased = unpublish(memory, refs, [found.id for found in chats])
    show(persona, memory.view(Audience.owner()).get(refs), json)
    for found in chats:
        note(f"{found.label} is private.")
    if erased:
        note(f"Replies and facts that were made from it for others were erased: {erased:,}.")
