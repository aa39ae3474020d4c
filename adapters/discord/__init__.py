"""The Discord bot."""

from adapters.discord.channel import DiscordChannel

__all__ = ["DiscordChannel"]
