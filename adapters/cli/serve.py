"""`persona serve`."""

from typing import TYPE_CHECKING

import typer

from adapters.cli.session import Demo, ModelSpec, note, open_persona

if TYPE_CHECKING:
    from persona import Persona
    from persona.live.channel import Channel

app = typer.Typer()


@app.command()
def serve(model: ModelSpec = None, demo: Demo = False) -> None:
    """Run every bot that has a token, until stopped."""
    import asyncio

    from filelock import FileLock, Timeout

    from adapters.platforms import open_channels, platforms
    from adapters.setup.saving import variable_of
    from persona.errors import PersonaError
    from persona.live.logs import start_logging
    from persona.live.warmup import warm_up
    from persona.services.audiences import public_name

    with open_persona(demo, model, create=True) as persona:
        start_logging(persona.settings)
        channels = open_channels(persona.settings)
        if not channels:
            variables = " or ".join(variable_of(f"{platform.name}_token") for platform in platforms())
            raise PersonaError(f"No bot has a token: run `persona setup`, or set {variables}.")
        try:
            lock = FileLock(persona.home / "serve.lock").acquire(blocking=False)
        except Timeout:
            raise PersonaError("`persona serve` is already running for this persona: stop that one first.") from None
        with lock:
            warm_up(persona)
            if not public_name(persona):
                note("People who have no history with you are not told your name: `persona setup` lets you choose one.")
            _offer_code(persona, [channel.platform for channel in channels])
            asyncio.run(_run(persona, channels))


def _offer_code(persona: "Persona", platforms: list[str]) -> None:
    from persona.live import claim

    unclaimed = [name.title() for name in platforms if not claim.owner_of(persona.memory, persona.settings, name)]
    if unclaimed:
        where = f"to the bot in a direct chat on {' and '.join(unclaimed)}"
        code = claim.new_code(persona.memory, replace=False)
        note(f"To be recognised as its owner, send {code} {where} within {claim.CODE_MINUTES} minutes.")


async def _run(persona: "Persona", channels: "list[Channel]") -> None:
    import asyncio
    import signal

    from persona.live.service import Service

    service, loop = Service(persona, channels), asyncio.get_running_loop()

    def stop(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # A second signal ends the process at once.
        loop.call_soon_threadsafe(note, "Finishing what is in flight.")
        loop.call_soon_threadsafe(service.stop)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    await service.run()
