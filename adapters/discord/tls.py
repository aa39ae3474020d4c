"""The certificates by which Discord is trusted."""

import ssl

import aiohttp
import certifi


def connector() -> aiohttp.TCPConnector:
    """Trusts the system's roots and certifi's: python.org's build for macOS comes with none of its own."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return aiohttp.TCPConnector(limit=0, ssl=context)
