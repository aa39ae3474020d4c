from datetime import timedelta
from random import Random

import pytest

from memory import Memory
from persona.errors import PersonaError
from persona.fidelity.holdout import hold_out
from tests.persona.fidelity.history import START, add_chat, conversations


@pytest.fixture
def memory(tmp_path):
    memory = Memory(tmp_path)
    yield memory
    memory.close()


def held_out(memory, replies=10):
    return hold_out(memory, replies, 4, Random(0))


def test_the_cut_falls_at_the_start_of_a_conversation(memory):
    add_chat(memory, "Ann", conversations("Ann", range(10), exchanges=5))
    held = held_out(memory)
    assert held.cutoff.text.endswith("Annq7x0z")
    assert len(held.cases) == 10
    assert len(held.earlier) == 35
    assert all(case.reply[0].time >= held.cutoff.time for case in held.cases)


def test_a_case_has_the_whole_reply_and_only_what_came_before_it(memory):
    add_chat(memory, "Ann", conversations("Ann", range(12)))
    for case in held_out(memory).cases:
        assert case.real[1:] == ["u should come"]
        assert case.turn.sender == "Ann"
        assert not case.turn.sent_to_bot
        assert len(case.turn.window) == 4
        assert case.turn.window[-1].reply[-1].ref == case.heard[0].ref - 1


def test_a_history_without_times_is_cut_by_order(memory):
    add_chat(memory, "Ann", [(who, text, None) for who, text, _ in conversations("Ann", range(20))])
    held = held_out(memory, replies=15)
    assert (len(held.cases), len(held.earlier)) == (15, 45)
    assert max(case.reply[-1].ref for case in held.earlier) < held.cutoff.ref


def test_openers_and_the_bots_replies_are_context_but_not_cases(memory):
    late = START + timedelta(days=50)
    ending = [("Ann", "night", late), ("Me", "morning", late + timedelta(hours=9))]
    ending += [(who, text, late + timedelta(hours=10)) for who, text in [("Ann", "hi"), ("Bot", "beep")]]
    ending += [(who, text, late + timedelta(hours=11)) for who, text in [("Ann", "you there"), ("Me", "here")]]
    add_chat(memory, "Ann", [*conversations("Ann", range(12)), *ending])
    cases = {case.real[0]: case for case in held_out(memory, replies=50).cases}
    assert not {"morning", "beep"} & set(cases)
    window = [[[item.text for item in side] for side in (e.turn, e.reply)] for e in cases["here"].window]
    assert window[-3:] == [[["night"], []], [[], ["morning"]], [["hi"], ["beep"]]]


def test_in_a_group_the_last_speaker_has_the_turn(memory):
    talk = [("Ann", "pub?"), ("Bob", "yes"), ("Bob", "at eight"), ("Me", "in")]
    add_chat(memory, "Club", [(*line, START + timedelta(days=day)) for day in range(30) for line in talk], "group")
    turn = held_out(memory).cases[0].turn
    assert (turn.sender, turn.text, [item.text for item in turn.overheard]) == ("Bob", "yes\nat eight", ["pub?"])


@pytest.mark.parametrize(
    ("lines", "count"), [(list(conversations("Ann", range(3))), 9), ([("Me", "hi", None)] * 99, 0)]
)
def test_too_little_history_says_what_is_needed(memory, lines, count):
    add_chat(memory, "Ann", lines)
    with pytest.raises(PersonaError, match=f"holds {count} replies .* needs 30: import more"):
        held_out(memory)
