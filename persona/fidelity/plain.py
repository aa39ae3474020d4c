"""The yardstick: the same model and conversation, told to text like the owner and shown how they do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memory import Item
from persona.fidelity.holdout import Case, HoldOut
from persona.models.protocols import Message, Model, Request
from persona.reply.background import steady_window
from persona.resources import render

EXAMPLES = 20
LONGEST_EXAMPLE = 300
ANSWER_TOKENS = 120
DRAWS = 3


@dataclass(frozen=True)
class PlainPrompt:
    model: Model
    name: str
    card: str
    held: HoldOut
    window_exchanges: int
    window_tokens: int

    def request(self, case: Case) -> Request:
        """Blocks while the embedded model loads. The instructions and the turn each get a quarter of the room."""
        room = self.model.context - ANSWER_TOKENS
        examples = [text[:LONGEST_EXAMPLE] for other in self.held.earlier_like(case)[:EXAMPLES] for text in other.real]
        system = render(
            "fidelity/plain.txt",
            name=self.name,
            friend=case.turn.sender,
            card=self._shorten(self.card, room // 10),
            examples=self._fitting(examples[:EXAMPLES], room // 4),
        )
        asked = self._shorten(_spoken(case.heard), room // 4)
        room -= self.model.count_tokens(system + asked)
        return Request(
            [Message("system", system), *self._window(case, min(self.window_tokens, room * 3 // 4), asked)],
            max_tokens=ANSWER_TOKENS,
        )

    async def answer(self, request: Request, seed: int) -> tuple[list[str], int]:
        """The bubbles, and the tokens they took. An empty answer is drawn again, and a cut-off line is left out."""
        tokens = 0
        for draw in range(DRAWS):
            completion = await self.model.complete(replace(request, seed=seed + draw))
            tokens += completion.tokens
            lines = [line.strip().removeprefix(f"{self.name}:").strip() for line in completion.text.split("\n")]
            if bubbles := [line for line in lines if line]:
                break
        return bubbles[:-1] if completion.cut_off and bubbles[1:] else bubbles, tokens

    def _window(self, case: Case, tokens: int, asked: str) -> list[Message]:
        """The conversation in strictly alternating roles, which some chat templates insist on."""
        messages = [Message("user", asked)]
        for exchange in reversed(steady_window(case.window, self.model.count_tokens, self.window_exchanges, tokens)):
            for message in Message("assistant", _spoken(exchange.reply)), Message("user", _spoken(exchange.turn)):
                tokens -= self.model.count_tokens(message.text)
                if not message.text or tokens < 0:
                    continue
                if message.role == messages[0].role:
                    messages[0] = Message(message.role, f"{message.text}\n{messages[0].text}")
                else:
                    messages.insert(0, message)
        return messages[1:] if messages[0].role == "assistant" else messages

    def _fitting(self, texts: list[str], tokens: int) -> list[str]:
        while self.model.count_tokens("\n".join(texts)) > tokens and texts:
            texts = texts[:-1]
        return texts

    def _shorten(self, text: str, tokens: int) -> str:
        while self.model.count_tokens(text) > tokens and text:
            text = text[len(text) // 4 + 1 :]
        return text


def _spoken(items: Sequence[Item]) -> str:
    several_spoke = len({item.sender for item in items}) > 1
    return "\n".join(f"{item.sender}: {item.text}" if several_spoke else item.text for item in items)
