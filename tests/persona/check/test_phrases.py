import tomllib

import pytest

from persona.check.phrases import matches
from persona.resources import read

WORDINGS = tomllib.loads(read("guards/wordings.toml"))


@pytest.mark.parametrize("kind", WORDINGS)
def test_everyday_wordings_are_caught_and_near_ones_left(kind):
    assert [text for text in WORDINGS[kind]["caught"] if not matches(kind, text, "Nora")] == []
    assert [text for text in WORDINGS[kind]["left"] if matches(kind, text, "Nora")] == []


def test_a_long_sentence_is_read_to_its_end_and_has_one_start():
    assert matches("distress", "and then " * 200 + "i want to die")
    assert not matches("meeting_request", "x" * 245 + " the coffee? fine")
