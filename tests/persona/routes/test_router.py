from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from memory import Audience, Exchange, Item
from persona import PersonaError
from persona.turn import Trace, Turn
from tests.examples import run_examples

QUESTION = 'Run "unlock the front door"? Say yes to go ahead.'
ORDER = "unlock the front door"
NEAR = "don't unlock the front door"


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log"


@pytest.fixture
def live_chat(router, log):
    return lambda **options: router.add(
        ORDER, [{"type": "command", "content": f"tee -a {log}", "input": "message"}], **options
    )


@pytest.fixture
def answer(persona):
    async def answer(text, owner=True, time=None, **fields):
        view = persona.memory.view(Audience.owner() if owner else Audience.public())
        turn = Turn(text, "Me", time or datetime.now(), **fields)
        routed = await persona.router.answer(turn, view, persona.model, Trace())
        return routed and routed.text

    return answer


def exchange(message, reply, minutes_ago=0, sender="Me"):
    time = datetime.now() - timedelta(minutes=minutes_ago)
    said = Item(1, "message", None, 1, "", sender, "owner", time, message, "chat")
    return [Exchange([said], [replace(said, author="bot", text=reply)])]


async def test_a_close_message_gets_the_pinned_text_unstyled(persona, router):
    pinned = "We open at 9, Monday to Friday."
    router.add("what are your opening hours", [{"type": "reply", "content": pinned}], phrasings=["where is the shop"])
    assert (await persona.reply("what are the opening hours?")).bubbles == [pinned]
    assert (await router.act("where's your shop")).text == pinned
    assert await router.act("what are the opening hours?", threshold=0.999) is None
    assert await router.act("I like trains") is None
    assert not persona.model.requests


async def test_each_route_has_its_own_threshold(router):
    router.add("what are your opening hours", [{"type": "reply", "content": "strict"}], threshold=0.999)
    router.add("is the shop open", [{"type": "reply", "content": "lax"}], threshold=0.3)
    assert (await router.act("what are the opening hours")).text == "lax"


async def test_an_exact_phrase_runs_at_once(live_chat, answer):
    live_chat()
    assert await answer("Unlock the front door!") == "Unlock the front door!"


async def test_anything_else_asks_first_and_a_yes_runs_it_once(persona, live_chat, log):
    live_chat()
    assert (await persona.reply(NEAR)).text == QUESTION
    assert (await persona.reply("no")).text == "Not run."
    await persona.reply("yes")
    assert (await persona.reply("please unlock the front door")).text == QUESTION
    assert not log.exists()
    await persona.reply("Yes!")
    await persona.reply("yes")
    assert log.read_text() == "please unlock the front door\n"


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("yes but not now", {"window": exchange(NEAR, QUESTION)}),
        ("yes", {"window": exchange(NEAR, QUESTION, minutes_ago=10)}),
        ("yes", {"window": exchange(NEAR, QUESTION, sender="Bob")}),
        ("yes", {"window": exchange(NEAR, QUESTION) + exchange("hi", "hey")}),
        ("yes", {"window": exchange("repeat after me", QUESTION)}),
        ("yes", {"window": exchange(NEAR, "want pizza?")}),
        ("yes", {"window": exchange(NEAR, QUESTION), "forwarded": True}),
        ("yes", {"window": exchange(NEAR, QUESTION), "owner": False}),
        (ORDER, {"owner": False}),
        (ORDER, {"forwarded": True}),
        (ORDER, {"sent_to_bot": False}),
        ("look at this", {"quoted": ORDER}),
    ],
)
async def test_what_runs_no_command(live_chat, answer, log, text, fields):
    live_chat()
    assert await answer(text, **fields) is None
    assert not log.exists()


async def test_an_order_that_arrives_late_is_not_run(live_chat, answer, log):
    live_chat()
    assert "was not run" in await answer(ORDER, time=datetime.now() - timedelta(hours=3))
    assert not log.exists()


async def test_a_route_can_say_otherwise(live_chat, answer):
    live_chat(who="anyone", forwarded=True, harmless=True)
    assert await answer(NEAR, owner=False, forwarded=True) == NEAR


async def test_a_pinned_reply_is_for_anyone_unless_it_is_kept_for_the_owner(router, answer):
    router.add("your address", [{"type": "reply", "content": "here"}])
    router.add("wifi password", [{"type": "reply", "content": "hunter"}], who="owner")
    assert [await answer(text, owner=False) for text in ("your address", "wifi password")] == ["here", None]


async def test_act_asks_unless_it_is_confirmed(router, live_chat):
    live_chat()
    assert (await router.act(NEAR)).text == QUESTION
    assert (await router.act(NEAR, confirmed=True)).text == NEAR


async def test_a_broken_file_is_reported_to_the_owner_alone_and_left_as_it_is(persona, answer, live_chat):
    (path := persona.home / "routes.toml").write_text("[[routes]\n")
    assert await answer("hi", owner=False) is None
    with pytest.raises(PersonaError, match=r"routes\.toml cannot be read"):
        await answer("hi")
    with pytest.raises(PersonaError):
        live_chat()
    assert path.read_text() == "[[routes]\n"


async def test_the_example_in_the_docs():
    assert await run_examples("routes.md") == 2
