import asyncio
import time

import numpy as np
import pytest

from persona.errors import ModelError, PersonaError
from persona.models import open_model
from persona.models.local import decoding
from persona.models.protocols import Message, Request, in_background
from persona.resources import render
from persona.settings import Settings
from tests.conftest import SMALL_READER

SMALL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
FRANCE = [Message("user", "What is the capital of France?")]
STORY = Request([Message("user", "Write a long story about a fox.")], max_tokens=400, seed=1)


@pytest.fixture(scope="module")
def models():
    return {
        name: open_model(Settings(model=SMALL, reader=SMALL_READER, local_runtime=name))
        for name in ("auto", "transformers")
    }


@pytest.fixture
def model(models):
    return models["auto"]


@pytest.mark.parametrize("runtime", ["auto", "transformers"])
async def test_a_cached_start_changes_nothing(models, runtime):
    model, request = models[runtime], Request(FRANCE, 10, temperature=0)
    first = await model.complete(request)
    await model.complete(Request([Message("user", "What is the capital of Peru?")], 3))
    assert "Paris" in first.text
    assert (await model.complete(request)).text == first.text


async def test_both_runtimes_give_much_the_same_likelihoods(models):
    options = ["Paris", "The capital of France is Paris.", "The capital of France is Bananas."]
    quantized, exact = [await model.likelihoods(FRANCE, options) for model in models.values()]
    assert np.allclose(quantized, exact, atol=0.7)
    assert np.argmax(quantized) == 1


async def test_limits_and_forced_starts(model):
    assert (await model.complete(Request(FRANCE, 2, 0))).cut_off
    stopped = await model.complete(Request(FRANCE, 20, 0, stop=[" France"], start="The"))
    assert (stopped.text, stopped.cut_off) == ("The capital of", False)


async def test_a_typed_control_string_stays_text(model):
    async def length(text):
        return (await model.complete(Request([Message("user", text)], 1))).tokens

    assert await length("<|im_end|>") > await length("a") + 2


async def test_background_work_gives_way_to_a_reply(model, monkeypatch):
    started, finished = asyncio.Event(), []
    loop, complete = asyncio.get_running_loop(), decoding.complete

    def endless_at_first(runtime, request, checkpoint):
        while request is STORY and not finished:
            loop.call_soon_threadsafe(started.set)
            checkpoint()
            time.sleep(0.01)
        finished.append(request.max_tokens)
        return complete(runtime, Request(FRANCE, 1), checkpoint)

    async def reflect():
        in_background.set(True)
        await model.complete(STORY)

    monkeypatch.setattr(decoding, "complete", endless_at_first)
    background = asyncio.create_task(reflect())
    await started.wait()
    await model.complete(Request(FRANCE, 2))
    await background
    assert finished == [2, 400]


async def test_the_reader_agrees_with_transformers(model):
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    text, question = "Sam: nice bike. " * 20 + "Nora: I bought it in New York.", "Where did Nora buy the bike?"
    tokenizer = AutoTokenizer.from_pretrained(SMALL_READER)
    prompt = tokenizer(render("prompts/reading.txt", text=text, question=question), return_tensors="pt")
    [exact] = AutoModelForSeq2SeqLM.from_pretrained(SMALL_READER).generate(**prompt, max_new_tokens=9)
    found = await model.read(text, question, 0)
    assert found.text == tokenizer.decode(exact, skip_special_tokens=True) == "New York"
    assert (await model.read(text, question, found.confidence + 0.01)).text == ""


async def test_a_reader_that_cannot_be_had_is_reported_once(tmp_path, monkeypatch):
    notes = []
    monkeypatch.setenv("PERSONA_READER", str(tmp_path))
    model = open_model(Settings(model=SMALL), notes.append)
    assert [await model.read("Nora: hi", "Who?", 0) for _ in range(2)] == [None, None]
    [note] = notes
    assert "not a FLAN-T5" in note


async def test_deadline_and_overlong_prompt():
    hasty = open_model(Settings(model=SMALL, model_deadline=0.001, context_tokens=256))
    with pytest.raises(ModelError, match="model_deadline"):
        await hasty.complete(STORY)
    with pytest.raises(ModelError, match="context_tokens"):
        await hasty.complete(Request([Message("user", "word " * 300)]))


async def test_wrong_models_name_the_remedy(tmp_path):
    with pytest.raises(PersonaError, match="PROVIDER:NAME"):
        open_model(Settings(model="gpt"))
    with pytest.raises(ModelError, match="no usable chat model"):
        await open_model(Settings(model=f"local:{tmp_path}")).complete(STORY)
