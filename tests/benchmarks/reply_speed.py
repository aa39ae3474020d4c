"""The embedded model's time for a reply, beside plain float32 transformers on the same prompts.

python -m tests.benchmarks.reply_speed
"""

import asyncio
import tempfile
import time
from statistics import median

from persona import Persona
from persona.models.local import LocalModel
from persona.resources import render

CHAT = [
    "hey! how are you?", "long day here, my train was cancelled twice", "anyway what's your cat called?",
    "that is a great name", "I might get a dog", "a small one probably", "how did you break your wrist?",
    "ouch, that sounds painful", "I fell off a ladder last year", "haha yes", "what are you up to?",
    "I'm making curry", "are you a vegetarian?", "I could never", "I start a new job on monday",
    "a bit nervous honestly", "what's your favourite book?", "I'll add it to my list", "ok I should go", "night!",
]  # fmt: skip


class Recording(LocalModel):
    """Notes each call's messages and how many tokens it wrote. The same for its reader."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.calls, self.readings = [], []

    async def complete(self, request):
        completion = await super().complete(request)
        self.calls.append((request.messages, max(1, self.count_tokens(completion.text))))
        return completion

    async def read(self, text, question, least):
        found = await super().read(text, question, least)
        self.readings.append((render("prompts/reading.txt", text=text, question=question), found.text))
        return found


async def converse(persona):
    turns = []
    for text in CHAT:
        persona.model.calls, persona.model.readings, started = [], [], time.perf_counter()
        reply = await persona.reply(text)
        turns.append(
            (time.perf_counter() - started, reply.trace.seconds["model"], persona.model.calls, persona.model.readings)
        )
    return turns


def plain_seconds(folder, reader_name, turns):
    import torch
    from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    reader_tokenizer = AutoTokenizer.from_pretrained(reader_name)
    reader = AutoModelForSeq2SeqLM.from_pretrained(reader_name, dtype=torch.float32)
    for *_, calls, readings in turns:
        started = time.perf_counter()
        for messages, written in calls:
            chat = [{"role": message.role, "content": message.text} for message in messages]
            prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
            model.generate(**prompt, min_new_tokens=written, max_new_tokens=written, do_sample=False)
        for prompt, found in readings:
            written = len(reader_tokenizer(found).input_ids)
            reader.generate(
                **reader_tokenizer(prompt, return_tensors="pt"), min_new_tokens=written, max_new_tokens=written
            )
        yield time.perf_counter() - started


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, Persona.open(home, demo=True) as demo:
        demo.model = Recording(demo.settings.model.partition(":")[2], demo.settings, print)
        demo.memory.index_pending()
        demo.warm()
        turns = asyncio.run(converse(demo))
    whole, in_model = (median(turn[column] for turn in turns) for column in (0, 1))
    plain = median(plain_seconds(demo.model.download(), demo.settings.reader, turns))
    print(f"median over {len(turns)} turns: a whole reply {whole:.2f} s, of which the model {in_model:.2f} s")
    print(f"plain transformers {plain:.2f} s: {plain / whole:.1f} times the whole reply (target 2.5)")
