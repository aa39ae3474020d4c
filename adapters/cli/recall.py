"""`persona messages`, `recall`, `forget` and `export`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from adapters.cli.fact_lines import one_line, record
from adapters.cli.session import Demo, Json, can_ask, console, note, open_persona, print_json
from persona.text.printing import plural

if TYPE_CHECKING:
    from persona import Persona
    from persona.services.values import Erased, Item

app = typer.Typer()

PREVIEWED = 15
MOST_RESULTS = 1000

ChatName = Annotated[str | None, typer.Option("--chat", metavar="NAME", help="A chat's name, or its #id.")]


@app.command()
def messages(
    mine: Annotated[bool, typer.Option("--mine", help="Only what you wrote.")] = False,
    chat: ChatName = None,
    json: Json = False,
    demo: Demo = False,
) -> None:
    """List the stored messages, oldest first."""
    with _open(demo) as persona:
        item = None
        for item in persona.history.messages(chat, mine=mine):
            print_json(record(item)) if json else print(_line(item))
        if not item:
            note("No such message is stored.")


@app.command()
def recall(
    query: Annotated[str | None, typer.Argument(help="Without it: each piped line, or else the latest items.")] = None,
    as_contact: Annotated[
        str | None, typer.Option("--as", metavar="CONTACT", help="Search only what this contact may be shown.")
    ] = None,
    k: Annotated[int, typer.Option("-k", min=1, max=MOST_RESULTS, help="How many results.")] = 10,
    tokens: Annotated[int | None, typer.Option(min=1, help="No more than fit in about this many tokens.")] = None,
    in_order: Annotated[bool, typer.Option("--in-order", help="Oldest first instead of best first.")] = False,
    json: Json = False,
    demo: Demo = False,
) -> None:
    """Search the memory as a reply does."""
    with _open(demo) as persona:
        view = persona.history.view(as_contact)
        piped = query is None and not can_ask()
        for text in (line.decode(errors="replace").strip() for line in sys.stdin.buffer) if piped else [query or ""]:
            hits = view.recall(text, k, tokens=tokens, in_order=in_order)
            if json:
                print_json({"query": text, "results": [record(hit.item) for hit in hits]})
                continue
            if piped:
                print(f"> {one_line(text)}")
            for hit in hits:
                print((f"{hit.relevance:4.0%} " if text else "") + _line(hit.item), flush=True)
            if not hits:
                note("Nothing was found.")


@app.command()
def forget(
    refs: Annotated[list[int] | None, typer.Argument(metavar="[REF]...", help="From `messages` or `facts`.")] = None,
    chat: ChatName = None,
    matching: Annotated[
        str | None, typer.Option(metavar="TEXT", help="All that holds this phrase; with --chat, in that chat only.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    demo: Demo = False,
) -> None:
    """Erase messages, facts or a chat for good, with all that was drawn from them."""
    from persona import PersonaError
    from persona.services.forgetting import Forgetting

    if bool(refs) == (chat is not None or matching is not None):
        raise PersonaError("Say what to forget in one way: give refs, or else --chat NAME, --matching TEXT or both.")
    with _open(demo) as persona:
        forgetting = Forgetting.of(persona, refs or [], chat, matching)
        doomed = forgetting.items()
        others = forgetting.others(doomed)
        was_indexed = not persona.memory.unindexed()
        if doomed or others or forgetting.whole_chats:
            if not yes:
                _confirm(doomed, len(doomed) - len(forgetting.refs), others)
            _report(forgetting.carry_out(), others)
        else:
            forgetting.carry_out()  # An edit, or a status that has ended, may have left its words in the files.
            print("Nothing matches, so nothing was erased.")
        if matching and not chat and (inside := forgetting.left_inside_words()):
            stayed = plural(inside, "item")
            note(f"{stayed} with it inside a longer word stayed: put * before the phrase to erase those.")
        for path in forgetting.settings_holding_phrase():
            note(f"Your own {path} holds the phrase too: edit it yourself.")
        if was_indexed and persona.memory.unindexed():
            _refill(persona)


@app.command()
def export(
    file: Annotated[Path | None, typer.Argument(help="A new file. By default, standard output.")] = None,
    json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
    demo: Demo = False,
) -> None:
    """Write everything as JSON Lines, which `import` restores into a new persona."""
    with _open(demo) as persona:
        if file is None:
            sys.stdout.buffer.writelines(persona.history.backup_lines())
            return
        persona.history.back_up(file)
        note(f"Wrote {file}. It holds your whole history unencrypted, but no keys or settings.")


def _open(demo: bool) -> "Persona":
    """A persona that has forgotten everything is still one."""
    from persona.home import locate

    return open_persona(demo, create=(locate(None, demo=demo) / "memory.sqlite").exists())


def _confirm(doomed: list["Item"], drawn: int, others: list[str]) -> None:
    from persona import PersonaError

    for item in doomed[:PREVIEWED]:
        print(_line(item)[:300])
    if len(doomed) > PREVIEWED:
        print(f"... and {len(doomed) - PREVIEWED:,} more")
    for other in others:
        print(one_line(f"   and {other}"))
    what = plural(len(doomed) + len(others), "item") + (f" ({drawn:,} of them drawn from the rest)" if drawn else "")
    if not can_ask():
        raise PersonaError(f"This would erase {what} for good, so nothing was done: add --yes to go ahead.")
    typer.confirm(f"Erase {what} for good?", abort=True, err=True)


def _report(erased: "Erased", others: list[str]) -> None:
    print(f"Erased {plural(erased.count, 'item')}.", flush=True)
    for other in others:
        print(one_line(f"Also erased: {other}"), flush=True)
    if erased.text_lingers:
        note("Another process is reading the database, so the text stays in its files until every Persona has stopped.")
    if erased.vectors_linger:
        note("Their vectors are not erased yet: that is done as soon as the index's process or server answers.")


def _refill(persona: "Persona") -> None:
    """Forgetting thousands of items drops the whole index."""
    with console(stderr=True).status("") as status:
        persona.memory.index_pending(
            lambda done, total: status.update(f"Refilling the index, {done / total:.0%}. Ctrl-C leaves it for later.")
        )


def _line(item: "Item") -> str:
    who = f"{item.sender} (bot)" if item.author == "bot" else item.sender
    if item.kind != "message":
        who = item.kind
    where = f"[{item.chat}] " if item.chat else ""
    when = f"{item.time:%Y-%m-%d %H:%M} " if item.time else ""
    return one_line(f"{item.ref:>6} {when}{where}{who}: {item.text}")
