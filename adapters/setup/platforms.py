"""Tries a bot's token with the platform's own client library.

The libraries' errors may quote the token, so none of their text is shown.
"""

import asyncio
import re
from dataclasses import dataclass

from adapters.setup.talk import Finding
from persona.settings import Settings

DEADLINE_SECONDS = 20
_AGAIN = "and give it to `persona setup`"


@dataclass(frozen=True)
class Bot:
    findings: list[Finding]
    link: str = ""
    """Opens a chat with it on Telegram, or invites it to a Discord server. Empty unless the token was accepted."""


async def try_telegram(token: str, settings: Settings) -> Bot:
    import telegram
    from telegram.error import InvalidToken, TelegramError

    # Whatever else was pasted may be another service's key, so it is not sent.
    if not re.fullmatch(r"\d+:[\w-]+", token, re.ASCII):
        return _failed("Telegram", f"The token is not of the form 123456:AbC…: copy it from @BotFather, {_AGAIN}.")
    try:
        address = f"{settings.telegram_api_url.rstrip('/')}/bot"
        async with asyncio.timeout(DEADLINE_SECONDS), telegram.Bot(token, address) as client:
            me = client.bot
    except InvalidToken:
        return _failed("Telegram", f"Telegram refused the token: get it again with /token at @BotFather, {_AGAIN}.")
    except (TelegramError, TimeoutError):
        return _failed("Telegram", "Telegram cannot be reached: check your connection and telegram_api_url.")
    findings = [Finding("ok", "Telegram", f"The token is @{me.username}'s.")]
    if not me.can_read_all_group_messages:
        remedy = "send /setprivacy to @BotFather, choose Disable, then remove the bot from each group and add it again"
        findings.append(Finding("note", "Telegram", f"Privacy mode is on, so it misses mentions in groups: {remedy}."))
    return Bot(findings, f"https://t.me/{me.username}")


async def try_discord(token: str, settings: Settings) -> Bot:
    import aiohttp
    import discord

    from adapters.discord.tls import connector

    renew = f"press Reset Token under Bot at https://discord.com/developers/applications, {_AGAIN}"
    if not re.fullmatch(r"[\w-]+\.[\w-]+\.[\w-]+", token, re.ASCII):
        return _failed("Discord", f"This is no bot token, which has three parts between dots: {renew}.")
    client = discord.Client(intents=discord.Intents.none(), connector=connector())
    try:
        async with asyncio.timeout(DEADLINE_SECONDS), client:
            await client.login(token)
            application, name = client.application, client.user
    except discord.LoginFailure:
        return _failed("Discord", f"Discord refused the token: {renew}.")
    except (discord.DiscordException, aiohttp.ClientError, OSError):
        return _failed("Discord", "Discord cannot be reached: check your connection, then try again.")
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


def _failed(platform: str, text: str) -> Bot:
    return Bot([Finding("problem", platform, text)])
