"""The tasks whose answer is text."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from memory import Item
from persona.errors import PersonaError
from persona.models.protocols import Model
from persona.reasoning.asking import ask, count_tokens, listed
from persona.reasoning.passages import Measure, passages, shorten
from persona.reasoning.support import invents

ANSWER_TOKENS = 200


def quote(memory: str | Item) -> str:
    """One line that says who said it and when."""
    if isinstance(memory, str):
        return " ".join(memory.split())
    date = f"({memory.time:%Y-%m-%d}) " if memory.time else ""
    speaker = f"{memory.sender}: " if memory.kind == "message" or memory.author == "owner" else ""
    return quote(date + speaker + memory.text)


async def predict(model: Model, question: str, memories: Sequence[str | Item], hint: str = "") -> str | None:
    """The answer that `memories` give, or None if they give none."""
    if not memories:
        return None
    notes = [quote(memory) for memory in memories]
    answer = await ask(model, "predict", ANSWER_TOKENS, question=question, memories=notes, hint=hint)
    invented = invents(answer, [*notes, question, hint])
    return None if invented or answer.lower().strip(".*") in ("", "unknown") else answer


async def abstract(model: Model, observations: Sequence[str | Item], hint: str = "") -> list[str]:
    """General rules that the observations bear out."""
    if not observations:
        return []
    notes = [quote(observation) for observation in observations]
    return listed(await ask(model, "abstract", ANSWER_TOKENS, observations=notes, hint=hint))


async def criticize(model: Model, text: str, evidence: Sequence[str | Item], hint: str = "") -> list[str]:
    """What `evidence` shows to be wrong or out of date in `text`."""
    if not evidence:
        return []
    notes = [quote(item) for item in evidence]
    return listed(await ask(model, "criticize", ANSWER_TOKENS, text=text, evidence=notes, hint=hint))


async def refine(model: Model, text: str, criticisms: Sequence[str], hint: str = "") -> str:
    """`text` rewritten to meet the criticisms."""
    if not criticisms:
        return text
    limit = await count_tokens(model, text) * 2 + ANSWER_TOKENS // 4
    return await ask(model, "refine", limit, text=text, criticisms=criticisms, hint=hint) or text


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
