"""Handles each event from a platform: stores a message, screens it, or passes a command on."""
