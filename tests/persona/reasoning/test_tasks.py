import pytest
from hypothesis import given
from hypothesis import strategies as st

from persona.errors import ModelError, PersonaError
from persona.models.protocols import Completion
from persona.reasoning import abstract, condition, criticize, predict, refine, select, summarize
from persona.reasoning.passages import passages
from tests.examples import run_examples
from tests.fakes.model import ScriptedModel

FRUIT = ["fig", "hammer", "plum"]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (["Yes."], True),
        (["**No**, yes it is odd"], False),
        (["I would say yes"], True),
        (["Nobody knows", "no"], False),
    ],
)
async def test_condition_reads_a_written_answer(answers, expected):
    assert await condition(ScriptedModel(*answers), "Is it?") is expected


async def test_an_answer_that_is_no_choice_is_an_error_not_a_guess():
    with pytest.raises(ModelError, match="choices"):
        await condition(ScriptedModel("It depends."), "Is it?")
    with pytest.raises(ModelError, match="choices"):
        await select(ScriptedModel("1"), "Which?", FRUIT, n=2)


@pytest.mark.parametrize(
    ("answer", "n", "expected"),
    [
        ("3, 1", None, ["plum", "fig"]),
        ("3, 3, 9, 1, 2", 2, ["plum", "fig"]),
        ("The Plum.", 1, ["plum"]),
        ("None", None, []),
        ("1", 0, []),
    ],
)
async def test_select_reads_a_written_answer(answer, n, expected):
    assert await select(ScriptedModel(answer), "Which are fruit?", FRUIT, n) == expected


@pytest.mark.parametrize(
    "task",
    [
        lambda model, hint: condition(model, "Is it?", hint=hint),
        lambda model, hint: select(model, "Which?", FRUIT, hint=hint),
        lambda model, hint: predict(model, "Who?", ["a note"], hint=hint),
        lambda model, hint: summarize(model, "a text", hint=hint),
        lambda model, hint: abstract(model, ["a note"], hint=hint),
        lambda model, hint: criticize(model, "a text", ["a note"], hint=hint),
        lambda model, hint: refine(model, "a text", ["too short"], hint=hint),
    ],
)
async def test_every_task_passes_its_hint_on(task):
    model = ScriptedModel("Yes: 1")
    await task(model, "Think of otters.")
    assert "Think of otters." in model.shown


@pytest.mark.parametrize("sentence", ["Line {} of a long story. ", "第{}句话没有空格", "word{} "])
async def test_a_long_text_is_read_whole_in_prompts_that_fit_even_if_the_model_never_stops(sentence):
    model = ScriptedModel("And so on and on. " * 300, context=600)
    summary = await summarize(model, "".join(sentence.format(number) for number in range(2000)), 30)
    assert 0 < model.count_tokens(summary) <= 30
    assert sentence.format(0).strip() in model.shown
    assert sentence.format(1999).strip() in model.shown
    for request in model.requests:
        assert sum(model.count_tokens(message.text) for message in request.messages) + request.max_tokens <= 600


async def test_a_text_within_the_limit_costs_no_call():
    model = ScriptedModel()
    assert (await summarize(model, "Short."), await summarize(model, ""), model.requests) == ("Short.", "", [])


async def test_a_sentence_that_the_limit_cut_short_is_dropped():
    assert await summarize(ScriptedModel(Completion("Whole. Half a", cut_off=True)), "long " * 99, 20) == "Whole."


@given(st.text("ab .\n。", max_size=200), st.integers(1, 40))
def test_passages_fit_and_lose_nothing(text, limit):
    parts = passages(text, limit)
    assert all(len(part) <= limit for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("question", "answer", "kept"),
    [
        ("Where does Wren live?", "Wren lives in Cork.", True),
        ("How old is Wren?", "Wren is 25.", False),
        ("What does Wren drive?", "Wren drives a Volvo.", False),
        ("Where does Wren live?", "Unknown.", False),
    ],
)
async def test_predict_drops_what_the_model_makes_up(question, answer, kept):
    found = await predict(ScriptedModel(answer), question, ["Wren lives in Cork.", "Wren has a cat."])
    assert found == (answer if kept else None)


async def test_too_much_text_for_the_model_is_refused():
    with pytest.raises(PersonaError, match="summarize the text first"):
        await predict(ScriptedModel(context=300), "Who?", ["a note"] * 200)


async def test_the_examples_in_the_docs_run(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    answers = [
        "Miso",
        "Yes",
        "1, 3",
        "Wren swims.",
        "- Wren is an early riser.",
        "She has moved to Cork.",
        "Wren lives in Cork.",
    ]
    monkeypatch.setattr("persona.persona.open_model", lambda *_: ScriptedModel(*answers))
    assert await run_examples("reasoning.md") == 8
