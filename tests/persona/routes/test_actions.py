import asyncio
import json
import shlex
import sys

import pytest

from persona import PersonaError


def python(code, *arguments, **fields):
    return {"type": "command", "content": shlex.join([sys.executable, "-Sc", code, *arguments]), **fields}


@pytest.fixture
def run(router):
    async def run(*actions, message="go"):
        router.add(message, actions)
        return await router.act(message)

    return run


async def test_actions_run_in_order_and_pass_their_output_on(run, persona):
    routed = await run(
        {"type": "reply", "content": "On it."},
        python("print(input().upper())", input="message"),
        {"type": "regen", "content": "Say it nicely.", "input": "output"},
        python("print(41 + 1)"),
        {"type": "reply", "content": "It is {input} {sic}.", "input": "output"},
    )
    assert [(p.text, p.styled) for p in routed.parts] == [
        ("On it.", False),
        ("sounds good", True),
        ("It is 42 {sic}.", False),
    ]
    assert persona.model.shown == "Say it nicely.\nGO"


@pytest.mark.parametrize("message", ["a; echo $(id) `id` *", "~ two  words", "--help", "-rf", "@file", "+x"])
async def test_the_input_is_one_argument_that_is_no_option(run, message):
    action = python("import sys, json; print(json.dumps(sys.argv[1:]))", "{input}", input="message")
    [argument] = json.loads((await run(action, message=message)).text)
    assert argument.strip() == message and argument[0] not in "-+@"


async def test_a_command_inherits_no_keys(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hush")
    monkeypatch.setenv("ODDLY_NAMED", "hush")
    shown = (await run(python("import os; print(os.environ)"))).text
    assert "PATH" in shown and "hush" not in shown


async def test_a_slow_command_is_killed_with_its_children(run, tmp_path):
    child = f"for _ in $(seq 600); do [ -e {tmp_path}/go ] && touch {tmp_path}/late && exit; sleep 0.05; done"
    action = {"type": "command", "content": f"sh -c '({child}) & wait'", "seconds": 0.2}
    assert (await run(action)).text == 'The program for "go" was stopped after 0.2 s.'
    (tmp_path / "go").touch()
    await asyncio.sleep(0.3)
    assert not (tmp_path / "late").exists()


@pytest.mark.parametrize(
    ("action", "ending"),
    [
        (python("while True: print('x' * 999)"), "was stopped after 64 kB of output"),
        (python("raise SystemExit('private detail')"), "failed with status 1"),
        ({"type": "command", "content": "no-such-program"}, "could not be started"),
    ],
)
async def test_a_failure_ends_the_route(run, action, ending):
    assert (await run(action, {"type": "reply", "content": "All done"})).text == f'The program for "go" {ending}.'


async def test_output_is_made_fit_to_send(run):
    assert (await run(python(r"import os; os.write(1, b'\x1b[31mred\x07 \xff')"))).text == "red �"
    assert len((await run(python("print('x' * 9000)"))).text) == 3501
    assert (await run(python("pass", input="message"))).text == "Done."


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ({"type": "command", "content": "{input} x", "input": "message"}, "whole argument"),
        ({"type": "command", "content": "grep --file={input}", "input": "message"}, "whole argument"),
        ({"type": "command", "content": "/bin/bash -lc {input}", "input": "message"}, "run as code"),
        ({"type": "command", "content": "ls | wc"}, "without a shell"),
        ({"type": "command", "content": "echo 'open"}, "closing quotation"),
        ({"type": "command", "content": "echo {input}"}, "needs an input"),
        ({"type": "reply", "content": "x", "input": "output"}, "no previous output"),
        ({"type": "reply"}, "needs content"),
        ({"type": "dance", "content": "x"}, "actions 1 type"),
    ],
)
def test_a_wrong_route_is_refused_with_its_cause(router, action, cause):
    with pytest.raises(PersonaError, match=cause):
        router.add("go", [action])
    assert router.routes == []
