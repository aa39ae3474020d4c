"""What the owner might tell a new friend: facts to offer for sharing, and a draft of the persona card."""

import asyncio
from typing import TYPE_CHECKING

from memory import Audience, Item
from memory.facts import Facts
from persona.reasoning.lexicon import pattern, phrase
from persona.reasoning.passages import sentences, shorten
from persona.reasoning.support import plausible, reverses
from persona.reasoning.text_tasks import summarize
from persona.reflection.notes import attribution
from persona.reflection.reflector import owner_as_subject
from persona.reflection.themes import themes_of

if TYPE_CHECKING:
    from persona.persona import Persona

CARD_TOKENS = 100


def own_facts(persona: "Persona") -> list[Item]:
    """The facts about the owner that rest on the owner's word. Blocks."""
    view = persona.memory.view(Audience.owner())

    def is_own(fact: Item) -> bool:
        """The owner may have another name in each chat, so it is the attribution that marks someone else's."""
        is_of_sender = (
            fact.sender and fact.text.startswith(fact.sender) and not fact.text.endswith(attribution(fact.sender))
        )
        return bool(is_of_sender) and any(source.author == "owner" for source in view.sources(fact))

    return [fact for fact in Facts(persona.memory).listed("fact") if fact.author == "owner" or is_own(fact)]


def likely_to_share(persona: "Persona") -> list[Item]:
    """Private facts on harmless themes that the owner has not turned down, work and pets first. Blocks."""
    private = [
        fact for fact in own_facts(persona) if fact.scope != "public" and not pattern("delicate").search(fact.text)
    ]
    declined = Facts(persona.memory).marked((fact.ref for fact in private), "reviewed")
    facts = [fact for fact in reversed(private) if fact.ref not in declined]
    themes = themes_of(persona.memory, [fact.text.removeprefix(fact.sender).strip() for fact in facts])
    places = {fact: theme.place for fact, theme in zip(facts, themes, strict=True) if theme and theme.shareable}
    return sorted(places, key=lambda fact: places[fact])


async def draft_card(persona: "Persona") -> str:
    """A few sentences on the owner, from public facts alone. Empty if there are none."""
    facts = [fact.text for fact in await asyncio.to_thread(own_facts, persona) if fact.scope == "public"]
    if not facts:
        return ""
    # Each is a sentence of its own, so that it can be taken out again alone.
    text = "\n".join(fact + ("." if fact[-1].isalnum() else "") for fact in facts)
    names = [await asyncio.to_thread(owner_as_subject, persona, Audience.public())]
    if await asyncio.to_thread(persona.model.count_tokens, text) <= CARD_TOKENS:
        return " ".join(text.split())
    draft = await summarize(persona.model, text, CARD_TOKENS, phrase("card", name=names[0]))
    kept = [part for part in sentences(draft) if plausible(part, facts, names) and not reverses(part, text, names)]
    return " ".join(kept or shorten(text, CARD_TOKENS, persona.model.count_tokens).split())
