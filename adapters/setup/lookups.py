"""Switching web look-ups on, and checking that a search works."""

import asyncio

from pydantic import SecretStr

from adapters.setup.saving import save
from adapters.setup.talk import Talk
from persona import Persona
from persona.media.notes import Unreadable
from persona.services.findings import Finding
from persona.settings import Settings
from persona.settings.fields import SEARCH_ENGINES
from persona.tools.search import engine_for, keyless_names

TOPIC = "Look-ups"
QUERY = "weather"


def check(settings: Settings, talk: Talk) -> Finding:
    if not settings.web_lookups:
        return Finding("off", TOPIC, "Nothing is searched for on the web.")
    engine = "Tavily" if settings.tavily_api_key else " or ".join(_keyless(settings))

    async def search() -> bool:
        return bool(await engine_for(settings)(QUERY))

    try:
        with talk.working(f"Searching with {engine}"):
            if asyncio.run(search()):
                return Finding("ok", TOPIC, f"A search with {engine} works.")
        cause = "no results"
    except Unreadable as error:
        cause = str(error)
    remedy = "and TAVILY_API_KEY" if settings.tavily_api_key else "or give `persona setup` a Tavily key"
    return Finding("problem", TOPIC, f"A search with {engine} failed ({cause}): check your connection, {remedy}.")


def _keyless(settings: Settings) -> list[str]:
    return [SEARCH_ENGINES[name] for name in keyless_names(settings)]


def set_up(persona: Persona, talk: Talk) -> None:
    talk.heading("Web look-ups")
    if talk.can_ask:
        talk.explain("lookups", engines=_keyless(persona.settings))
        save(persona, talk, web_lookups=talk.confirm("Allow web look-ups?", persona.settings.web_lookups))
    if talk.can_ask and persona.settings.web_lookups:
        otherwise = "to keep yours" if persona.settings.tavily_api_key else "to do without"
        while key := talk.secret(f"Paste a key from https://tavily.com, or Enter {otherwise}"):
            found = check(persona.settings.model_copy(update={"tavily_api_key": SecretStr(key)}), talk)
            talk.show(found)
            if found.state == "ok":
                save(persona, talk, tavily_api_key=SecretStr(key))
                return
    talk.report(check(persona.settings, talk))
