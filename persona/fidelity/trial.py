"""Has the real pipeline, and the plain prompt, answer held-out messages. Nothing is stored."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING

from memory import Audience
from persona.card import read_card
from persona.errors import PersonaError
from persona.fidelity.holdout import FEWEST_REPLIES, Case, hold_out
from persona.fidelity.plain import PlainPrompt
from persona.turn import Reply

if TYPE_CHECKING:
    from persona import Persona

RECALLED_TOKENS = 700
"""About what memories and samples add to a prompt."""
REQUESTS_PER_REPLY = 2
"""A draft, and on average one more request to change its tone or to draw it again."""


@dataclass(frozen=True)
class Answers:
    """Four answers to one held-out message, each as its bubbles."""

    case: Case
    persona: Sequence[str]
    plain: Sequence[str]
    earlier: Sequence[str]
    """What the owner answered to some other message, before the cutoff."""
    tokens: int


@dataclass(frozen=True)
class Cost:
    requests: int
    tokens: int


class Trial:
    """Making one reads the whole history, so it blocks."""

    def __init__(self, persona: "Persona", replies: int, seed: int | None = 0) -> None:
        """The same `seed` draws the same cases; None draws new ones each time."""
        if replies < 1:
            raise PersonaError(f"{replies} replies cannot be compared: ask for at least {FEWEST_REPLIES}.")
        self.persona = persona
        self._rng = Random(seed)
        self.held = hold_out(persona.memory, replies, persona.settings.exchanges_at_hand, self._rng)
        card, settings = read_card(persona.home), persona.settings
        self.plain = PlainPrompt(
            persona.model, persona.name, card, self.held, settings.window_exchanges, settings.window_tokens
        )
        self._earlier: dict[int, Case] = {}
        for case in self.held.cases:
            taken = {other.reply[0].ref for other in self._earlier.values()}
            unused = (other for other in self.held.earlier_like(case) if other.reply[0].ref not in taken)
            self._earlier[case.reply[0].ref] = next(unused)

    def cost(self, *, with_plain: bool) -> Cost:
        """An estimate, made without calling the model."""
        requests = [self.plain.request(case) for case in self.held.cases]
        count = self.persona.model.count_tokens
        plain = sum(request.max_tokens + sum(count(part.text) for part in request.messages) for request in requests)
        pipeline = REQUESTS_PER_REPLY * (plain + RECALLED_TOKENS * len(requests))
        return Cost(len(requests) * (REQUESTS_PER_REPLY + with_plain), pipeline + plain * with_plain)

    async def imitate(self, case: Case) -> Reply:
        """The reply that this chat would get, from what was known before the cutoff."""
        view = await asyncio.to_thread(self.persona.memory.view, Audience.chat(case.chat), self.held.cutoff)
        return await self.persona.compose(case.turn, view)

    async def answer(self, case: Case) -> Answers:
        reply = await self.imitate(case)
        request = await asyncio.to_thread(self.plain.request, case)
        plain, tokens = await self.plain.answer(request, self._rng.randrange(2**30))
        return Answers(case, reply.bubbles, plain, self._earlier[case.reply[0].ref].real, reply.trace.tokens + tokens)
