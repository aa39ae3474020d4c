"""Connecting the Telegram and Discord bots, and telling them who their owner is."""

import asyncio

from pydantic import SecretStr

from adapters.setup.platforms import Bot, try_discord, try_telegram
from adapters.setup.saving import save
from adapters.setup.talk import Finding, Talk, passed
from memory import Memory
from persona import Persona
from persona.live.claim import CODE_MINUTES, new_code, owner_of
from persona.settings import Settings

PLATFORMS = {"telegram": try_telegram, "discord": try_discord}


def check(platform: str, settings: Settings, memory: Memory | None, talk: Talk) -> list[Finding]:
    bot = _try(platform, _token(platform, settings), settings, talk)
    if bot.link and memory and not owner_of(memory, settings, platform):
        text = "The bot does not know you yet: run `persona setup` for a one-time code, and send it to the bot."
        return [*bot.findings, Finding("note", platform.title(), text)]
    return bot.findings


def set_up(platform: str, persona: Persona, talk: Talk) -> Bot:
    talk.heading(platform.title())
    token = _token(platform, persona.settings)
    bot = _try(platform, token, persona.settings, talk)
    talk.show(*bot.findings)
    if talk.confirm("Use another token?" if token else "Set one up?", False):
        bot = _ask_token(platform, persona, talk) or bot
    while bot.link and not passed(bot.findings) and talk.confirm("Once that is done, check again?", True):
        bot = _try(platform, _token(platform, persona.settings), persona.settings, talk)
        talk.show(*bot.findings)
    talk.count(*bot.findings)
    if platform == "discord" and bot.link:
        talk.say("Open this link to invite the bot to a server of yours:")
        talk.to_copy(bot.link)
    return bot


def show_code(bots: dict[str, Bot], persona: Persona, talk: Talk, serve: str) -> None:
    """The one-time code, if a working bot has no owner yet."""
    unclaimed = [
        platform
        for platform, bot in bots.items()
        if bot.link and not owner_of(persona.memory, persona.settings, platform)
    ]
    if not unclaimed:
        return
    code = new_code(persona.memory)
    talk.heading("Tell the bot who you are")
    talk.explain("code", platforms=[platform.title() for platform in unclaimed], minutes=CODE_MINUTES, serve=serve)
    talk.to_copy(code)
    if "telegram" in unclaimed:
        talk.say("On Telegram, this link sends it for you:")
        talk.to_copy(f"{bots['telegram'].link}?start={code}")


def _ask_token(platform: str, persona: Persona, talk: Talk) -> Bot | None:
    """Ask until the platform accepts a token, which is then saved, or the owner gives up."""
    talk.explain(platform)
    while token := talk.secret("Paste the token, or Enter to skip"):
        bot = _try(platform, token, persona.settings, talk)
        talk.show(*bot.findings)
        if bot.link:
            save(persona, talk, **{f"{platform}_token": SecretStr(token)})
            return bot
    return None


def _token(platform: str, settings: Settings) -> str:
    secret: SecretStr | None = getattr(settings, f"{platform}_token")
    return secret.get_secret_value().strip() if secret else ""


def _try(platform: str, token: str, settings: Settings, talk: Talk) -> Bot:
    if not token:
        return Bot([Finding("off", platform.title(), "No bot is set up.")])
    with talk.working(f"Asking {platform.title()}"):
        return asyncio.run(PLATFORMS[platform](token, settings))
