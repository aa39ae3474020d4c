"""The embedded model's time for a reply, beside plain float32 transformers on the same prompts.

python -m tests.benchmarks.reply_speed
"""

import asyncio
import tempfile
import time
from statistics import median

from persona import Persona
from persona.models.local import LocalModel

CHAT = [
    "hey! how are you?", "long day here, my train was cancelled twice", "anyway what's your cat called?",
    "that is a great name", "I might get a dog", "a small one probably", "how did you break your wrist?",
    "ouch, that sounds painful", "I fell off a ladder last year", "haha yes", "what are you up to?",
    "I'm making curry", "are you a vegetarian?", "I could never", "I start a new job on monday",
    "a bit nervous honestly", "what's your favourite book?", "I'll add it to my list", "ok I should go", "night!",
]  # fmt: skip


class Recording(LocalModel):
    """Notes each call's messages and how many tokens it wrote. Scoring an option counts as writing one."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.calls = []

    async def complete(self, request):
        completion = await super().complete(request)
        self.calls.append((request.messages, max(1, self.count_tokens(completion.text))))
        return completion

    async def likelihoods(self, messages, options):
        self.calls.append((messages, 1))
        return await super().likelihoods(messages, options)


async def converse(persona):
    turns = []
    for text in CHAT:
        persona.model.calls, started = [], time.perf_counter()
        reply = await persona.reply(text)
        turns.append((time.perf_counter() - started, reply.trace.seconds["model"], persona.model.calls))
    return turns


def plain_seconds(folder, turns):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    for *_, calls in turns:
        started = time.perf_counter()
        for messages, written in calls:
            chat = [{"role": message.role, "content": message.text} for message in messages]
            prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
            model.generate(**prompt, min_new_tokens=written, max_new_tokens=written, do_sample=False)
        yield time.perf_counter() - started


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, Persona.open(home, demo=True) as demo:
        demo.model = Recording(demo.settings.model.partition(":")[2], demo.settings, print)
        demo.memory.index_pending()
        demo.warm()
        turns = asyncio.run(converse(demo))
    whole, in_model = (median(turn[column] for turn in turns) for column in (0, 1))
    plain = median(plain_seconds(demo.model.download(), turns))
    print(f"median over {len(turns)} turns: a whole reply {whole:.2f} s, of which the model {in_model:.2f} s")
    print(f"plain transformers {plain:.2f} s: {plain / whole:.1f} times the whole reply (target 2.5)")
