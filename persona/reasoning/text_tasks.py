"""The tasks whose answer is text."""

from collections.abc import Sequence

from memory import Item
from persona.models.protocols import Model
from persona.reasoning.asking import ask, count_tokens, listed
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
