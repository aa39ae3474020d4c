"""The Discord bot."""

import asyncio
import re

from adapters.platforms import DEADLINE_SECONDS, Bot, Platform
from persona.live.channel import Channel
from persona.services.findings import Finding
from persona.settings import Settings

_AGAIN = "and give it to `persona setup`"


def open_channel(token: str, settings: Settings) -> Channel:
    from adapters.discord.channel import DiscordChannel

    return DiscordChannel(token)


async def try_token(token: str, settings: Settings) -> Bot:
    import aiohttp
    import discord

    from adapters.discord.tls import connector

    renew = f"press Reset Token under Bot at https://discord.com/developers/applications, {_AGAIN}"
    if not re.fullmatch(r"[\w-]+\.[\w-]+\.[\w-]+", token, re.ASCII):
        return _failed(f"This is no bot token, which has three parts between dots: {renew}.")
    client = discord.Client(intents=discord.Intents.none(), connector=connector())
    try:
        async with asyncio.timeout(DEADLINE_SECONDS), client:
            await client.login(token)
            application, name = client.application, client.user
    except discord.LoginFailure:
        return _failed(f"Discord refused the token: {renew}.")
    except (discord.DiscordException, aiohttp.ClientError, OSError):
        return _failed("Discord cannot be reached: check your connection, then try again.")
    assert application
    page = f"https://discord.com/developers/applications/{application.id}/bot"
    findings = [Finding("ok", "Discord", f"The token is {name}'s.")]
    if not (application.flags.gateway_message_content or application.flags.gateway_message_content_limited):
        text = f"The bot may not read messages: switch on Message Content Intent at {page} and save."
        findings.append(Finding("problem", "Discord", text))
    if application.bot_require_code_grant:
        text = f"The invite link will fail: switch off Requires OAuth2 Code Grant at {page} and save."
        findings.append(Finding("problem", "Discord", text))
    needed = discord.Permissions(
        view_channel=True, send_messages=True, send_messages_in_threads=True, read_message_history=True
    )
    return Bot(findings, discord.utils.oauth_url(application.id, permissions=needed))


def _failed(text: str) -> Bot:
    return Bot([Finding("problem", "Discord", text)])


PLATFORM = Platform(
    "discord", open_channel, try_token, invitation="Open this link to invite the bot to a server of yours:"
)
