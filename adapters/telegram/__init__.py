"""The Telegram bot, and the owner's own account through a Business connection."""

from adapters.telegram.channel import TelegramChannel

__all__ = ["TelegramChannel"]
