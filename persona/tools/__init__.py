"""Looks things up for a reply: a calculator, Wikipedia and web search."""

from persona.tools.lookup import Lookup

__all__ = ["Lookup"]
