"""Answers the messages that wait: composes a reply, then sends it or holds it for the owner."""
