"""`persona setup` and `persona doctor`."""

import typer

from adapters.cli.session import Demo, ModelSpec, can_ask, open_persona

app = typer.Typer()


@app.command()
def setup(demo: Demo = False) -> None:
    """Choose the model, and set up tone, web look-ups and the bots."""
    from adapters.setup.guide import guide
    from adapters.setup.talk import Talk

    talk = Talk(can_ask())
    with open_persona(demo, create=True) as persona:
        guide(persona, talk, demo=demo)
    raise typer.Exit(1 if talk.problems else 0)


@app.command()
def doctor(model: ModelSpec = None, demo: Demo = False) -> None:
    """Check the installation, the store, the model and the bots."""
    from adapters.setup.doctor import examine
    from adapters.setup.talk import Talk

    talk = Talk(can_ask=False)
    examine(talk, model, demo=demo)
    raise typer.Exit(1 if talk.problems else 0)
