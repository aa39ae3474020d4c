"""A model that says what it is told to, and records what it was shown."""

import asyncio

from persona.models.protocols import Completion


class ScriptedModel:
    """Gives its answers in order, and then the last one again.

    An answer is a string, a `Completion`, an exception to raise, or a function of the request.
    """

    name = "scripted:test"
    embedded = False
    paid = False

    def __init__(self, *answers, context=4096, delay=0.0):
        self.answers = list(answers) or ["sounds good"]
        self.context = context
        self.delay = delay
        self.requests = []

    async def complete(self, request):
        answer = self.answers[min(len(self.requests), len(self.answers) - 1)]
        self.requests.append(request)
        await asyncio.sleep(self.delay)
        if callable(answer):
            answer = answer(request)
        if isinstance(answer, Exception):
            raise answer
        return answer if isinstance(answer, Completion) else Completion(answer, tokens=10)

    def count_tokens(self, text):
        return len(text) // 4 + 1

    @property
    def shown(self):
        return "\n".join(message.text for request in self.requests for message in request.messages)
