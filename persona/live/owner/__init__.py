"""The commands that the owner sends to the bot, and what they show."""
