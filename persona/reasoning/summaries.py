"""Summaries of text of any length."""

import asyncio
from collections.abc import Awaitable, Callable

from persona.errors import PersonaError
from persona.models.protocols import Model
from persona.reasoning.asking import ask, count_tokens
from persona.reasoning.passages import Measure, passages, shorten

INSTRUCTION_TOKENS = 100
PART_TOKENS = 120
"""The least that a part's summary is allowed, so that the last round still has something to choose from."""
CHUNK_TOKENS = 12_000


async def summarize(model: Model, text: str, max_tokens: int = 150, hint: str = "") -> str:
    """At most `max_tokens` on `text`. What is too long for the model is summarized in parts, and those in turn."""

    async def once(chunk: str, limit: int) -> str:
        return await ask(model, "summarize", limit, text=chunk, words=max(limit * 3 // 5, 1), hint=hint)

    overhead = INSTRUCTION_TOKENS + await count_tokens(model, hint)
    room = model.context - overhead
    chunk_tokens = min(room * 2 // 3, CHUNK_TOKENS)
    if chunk_tokens < INSTRUCTION_TOKENS // 2:
        raise PersonaError(f"The hint leaves {model.name} no room for the text: shorten it.")
    if not hint and await count_tokens(model, text) <= max_tokens:
        return text.strip()
    return await summarize_in_parts(once, model.count_tokens, text, min(max_tokens, room - chunk_tokens), chunk_tokens)


async def summarize_in_parts(
    once: Callable[[str, int], Awaitable[str]], measure: Measure, text: str, max_tokens: int, chunk_tokens: int
) -> str:
    """Summarize recursively with `once(chunk, max_tokens)`, which is never handed more than `chunk_tokens`."""
    if max_tokens < 1:
        raise PersonaError(f"A summary cannot fit in {max_tokens} tokens: allow at least 1.")

    async def within(chunk: str, limit: int) -> str:
        # Cutting here is what makes each round shorter than the last, whatever the model answers.
        return shorten(await once(chunk, limit) or chunk, limit, measure)

    part_tokens = min(max(max_tokens, PART_TOKENS), chunk_tokens // 4)
    while len(chunks := await asyncio.to_thread(passages, text, chunk_tokens, measure)) > 1:
        text = "\n\n".join([await within(chunk, part_tokens) for chunk in chunks])
    return await within(chunks[0], max_tokens) if chunks else ""
