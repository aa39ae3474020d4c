"""`persona serve`."""

from typing import TYPE_CHECKING

import typer

from adapters.cli.session import Demo, ModelSpec, note, open_persona

if TYPE_CHECKING:
    from persona import Persona
    from persona.live.channel import Channel
    from persona.settings import Settings

app = typer.Typer()


@app.command()
def serve(model: ModelSpec = None, demo: Demo = False) -> None:
    """Run the Discord and Telegram bots until stopped."""
    import asyncio

    from filelock import FileLock, Timeout

    from memory import Audience
    from persona.errors import PersonaError
    from persona.live.logs import start_logging
    from persona.live.warmup import warm_up

    with open_persona(demo, model, create=True) as persona:
        start_logging(persona.settings)
        channels = open_channels(persona.settings)
        if not channels:
            raise PersonaError(
                "No bot has a token: run `persona setup`, or set TELEGRAM_BOT_TOKEN or DISCORD_BOT_TOKEN."
            )
        try:
            lock = FileLock(persona.home / "serve.lock").acquire(blocking=False)
        except Timeout:
            raise PersonaError("`persona serve` is already running for this persona: stop that one first.") from None
        with lock:
            warm_up(persona)
            if not persona.name_for(Audience.public()):
                note("People who have no history with you are not told your name: `persona setup` lets you choose one.")
            _offer_code(persona, [channel.platform for channel in channels])
            asyncio.run(_run(persona, channels))


def open_channels(settings: "Settings") -> "list[Channel]":
    channels: list[Channel] = []
    if settings.telegram_token:
        from adapters.telegram import TelegramChannel

        channels.append(TelegramChannel(settings.telegram_token.get_secret_value(), settings.telegram_api_url))
    if settings.discord_token:
        from adapters.discord import DiscordChannel

        channels.append(DiscordChannel(settings.discord_token.get_secret_value()))
    return channels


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
