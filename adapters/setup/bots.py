"""Connecting each platform's bot, and telling it who its owner is."""

import asyncio

from pydantic import SecretStr

from adapters.platforms import Bot, Platform
from adapters.setup.saving import save
from adapters.setup.talk import Talk
from persona import Persona
from persona.live.claim import CODE_MINUTES, new_code, owner_of
from persona.services.findings import Finding, passed
from persona.settings import Settings


def check(platform: Platform, settings: Settings, talk: Talk, *, is_unclaimed: bool) -> list[Finding]:
    bot = _try(platform, platform.token(settings), settings, talk)
    if bot.link and is_unclaimed:
        text = "The bot does not know you yet: run `persona setup` for a one-time code, and send it to the bot."
        return [*bot.findings, Finding("note", platform.title, text)]
    return bot.findings


def set_up(platform: Platform, persona: Persona, talk: Talk) -> Bot:
    talk.heading(platform.title)
    token = platform.token(persona.settings)
    bot = _try(platform, token, persona.settings, talk)
    talk.show(*bot.findings)
    if talk.confirm("Use another token?" if token else "Set one up?", False):
        bot = _ask_token(platform, persona, talk) or bot
    while bot.link and not passed(bot.findings) and talk.confirm("Once that is done, check again?", True):
        bot = _try(platform, platform.token(persona.settings), persona.settings, talk)
        talk.show(*bot.findings)
    talk.count(*bot.findings)
    if platform.invitation and bot.link:
        talk.say(platform.invitation)
        talk.to_copy(bot.link)
    return bot


def show_code(bots: dict[Platform, Bot], persona: Persona, talk: Talk, serve: str) -> None:
    """The one-time code, if a working bot has no owner yet."""
    unclaimed = [
        platform
        for platform, bot in bots.items()
        if bot.link and not owner_of(persona.memory, persona.settings, platform.name)
    ]
    if not unclaimed:
        return
    code = new_code(persona.memory)
    talk.heading("Tell the bot who you are")
    talk.explain("code", platforms=[platform.title for platform in unclaimed], minutes=CODE_MINUTES, serve=serve)
    talk.to_copy(code)
    for platform in unclaimed:
        if platform.code_link:
            talk.say(f"On {platform.title}, this link sends it for you:")
            talk.to_copy(platform.code_link.format(link=bots[platform].link, code=code))


def _ask_token(platform: Platform, persona: Persona, talk: Talk) -> Bot | None:
    """Ask until the platform accepts a token, which is then saved, or the owner gives up."""
    talk.explain(platform.name)
    while token := talk.secret("Paste the token, or Enter to skip"):
        bot = _try(platform, token, persona.settings, talk)
        talk.show(*bot.findings)
        if bot.link:
            save(persona, talk, **{f"{platform.name}_token": SecretStr(token)})
            return bot
    return None


def _try(platform: Platform, token: str, settings: Settings, talk: Talk) -> Bot:
    if not token:
        return Bot([Finding("off", platform.title, "No bot is set up.")])
    with talk.working(f"Asking {platform.title}"):
        return asyncio.run(platform.try_token(token, settings))
