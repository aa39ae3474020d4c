"""One worker for each chat with waiting messages: each stays in order, and none waits for another."""

import asyncio
import time
from dataclasses import dataclass, field

from persona.errors import ModelError, PersonaError
from persona.live.context import BotContext
from persona.live.limits import BudgetSpent
from persona.live.replies.replying import Responder
from persona.live.replies.turns import next_job, read_ahead
from persona.turn import Reply

LONGEST_BURST = 10
"""In silences: someone who never stops typing is answered all the same."""
MOST_STALE = 2
HOPELESSLY_STALE = 6
MODEL_ATTEMPTS = 3
COMPOSED_AT_ONCE = 32


@dataclass
class _Line:
    stirred: float = field(default_factory=time.monotonic)


class Queue:
    def __init__(self, bot: BotContext) -> None:
        self._bot = bot
        self._lines: dict[int, _Line] = {}
        self._composing = asyncio.Semaphore(COMPOSED_AT_ONCE)

    def stir(self, chat_id: int) -> None:
        """A message has arrived."""
        self.look_at(chat_id)
        self._lines[chat_id].stirred = time.monotonic()

    def look_at(self, chat_id: int) -> None:
        if chat_id not in self._lines:
            self._lines[chat_id] = _Line()
            self._bot.notifier.spawn(self._work(chat_id, self._lines[chat_id]))

    async def _work(self, chat_id: int, line: _Line) -> None:
        bot, stale, failures = self._bot, 0, 0
        try:
            while True:
                bot.notifier.spawn(read_ahead(bot, chat_id))
                await self._let_finish(line)
                stirred = line.stirred
                async with self._composing:
                    job = await asyncio.to_thread(next_job, bot, chat_id)
                    if not job:
                        if line.stirred == stirred:
                            return
                        continue
                    answer = Responder(bot, job, insist=stale >= MOST_STALE)
                    [reply] = await asyncio.gather(answer.compose(), return_exceptions=True)
                if isinstance(reply, ModelError) and not isinstance(reply, BudgetSpent):
                    failures += 1
                    if bot.stopping.is_set():
                        return
                    if failures < MODEL_ATTEMPTS:
                        await bot.wait(bot.settings.retry_seconds * failures)
                        continue
                settled = await _conclude(answer, reply, stale)
                stale, failures = 0 if settled else stale + 1, 0
        finally:
            del self._lines[chat_id]

    async def _let_finish(self, line: _Line) -> None:
        silence, started = self._bot.settings.burst_seconds, time.monotonic()
        while not self._bot.stopping.is_set():
            left = min(line.stirred + silence, started + LONGEST_BURST * silence) - time.monotonic()
            if left <= 0:
                return
            await self._bot.wait(left)


async def _conclude(answer: Responder, reply: Reply | BaseException, stale: int) -> bool:
    """A turn that cannot be settled goes to the owner, since trying forever would spend tokens forever."""
    if isinstance(reply, BaseException):
        return await answer.give_up(reply)
    if stale >= HOPELESSLY_STALE:
        return await answer.give_up(PersonaError("The conversation kept changing while I wrote."))
    try:
        return await answer.settle(reply)
    except Exception as error:
        return await answer.give_up(error)
