"""How facts and other items are printed."""

from typing import TYPE_CHECKING

from adapters.cli.session import print_json

if TYPE_CHECKING:
    from persona import Persona
    from persona.services.values import Item


def show(persona: "Persona", items: list["Item"], json: bool, *, sources: bool = False) -> None:
    """Print facts, each with who may learn it."""
    for details in persona.facts.details(items):
        item = details.fact
        if json:
            cited = [source.ref for source in details.sources]
            more = {"kind": item.kind, "audience": item.scope, "sources": cited, "doubted": details.is_doubted}
            print_json(record(item) | more)
            continue
        audience = {"public": "public", "owner": "only you", "chat": f"chat: {item.chat}"}[item.scope]
        date = f"{item.time:%Y-%m-%d} " if item.time else ""
        kind = f"{item.kind}: " if item.kind != "fact" else ""
        doubt = " (a newer message may have changed this)" if details.is_doubted else ""
        print(one_line(f"{item.ref:>6} {date}[{audience}] {kind}{item.text}{doubt}"))
        for source in details.sources if sources else []:
            if source.kind == "message":
                print(source_line(source))


def record(item: "Item") -> dict[str, object]:
    return {
        "ref": item.ref,
        "id": item.id,
        "chat": item.chat,
        "sender": item.sender,
        "mine": item.author == "owner",
        "time": item.time and item.time.isoformat(),
        "text": item.text,
    }


def source_line(item: "Item") -> str:
    return one_line(f"{item.ref:>10}  {item.sender or item.kind}: {item.text}")


def one_line(text: str) -> str:
    from persona.text.printing import printable

    return printable(text.replace("\n", " ⏎ "))
