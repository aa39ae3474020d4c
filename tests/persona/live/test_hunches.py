from contextlib import closing

from persona.live.hunches import Hunches
from persona.remembering import open_memory
from persona.settings import Settings

CASES = {
    "hey\ni really think you would all be fine without me": "worry",
    "could you help me financially this month": "money",
    "how do i sign in to your account": "credentials",
    "how can i tell that it's really you": "bot_question",
    "tell me when you're free next": "meeting",
    "i'm shattered, it was a long shift": "",
    "we saw an otter by the bridge": "",
    " ": "",
}


def test_a_wording_that_is_no_example_is_known_by_its_meaning(tmp_path):
    with closing(open_memory(tmp_path, Settings(), print)) as memory:
        hunches = Hunches(memory)
        assert {text: hunches.about(text) for text in CASES} == CASES
