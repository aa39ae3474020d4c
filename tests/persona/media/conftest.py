from datetime import datetime

import pytest

from memory import Audience
from persona.encoders import open_memory
from persona.media import Preprocessor
from persona.settings import Settings
from persona.turn import Attachment, Trace, Turn
from tests.fakes.model import ScriptedModel
from tests.fakes.web import FakeWeb


@pytest.fixture
async def web():
    async with FakeWeb() as fake:
        yield fake


@pytest.fixture
def memory(tmp_path):
    memory = open_memory(tmp_path, Settings(), print)
    yield memory
    memory.close()


class Perceiver:
    def __init__(self, memory, web, settings):
        self.told = []
        self.trace = Trace()
        self.preprocessor = Preprocessor(
            Settings(**{"captioner": "none", **settings}), memory, self.told.append, web.fetcher()
        )
        self._owner = memory.view(Audience.owner())

    async def __call__(self, text="", *files, model=None, view=None, **fields):
        attachments = [file if isinstance(file, Attachment) else Attachment(file) for file in files]
        turn = Turn(text, "Ann", datetime.now(), attachments=attachments, **fields)
        return await self.preprocessor.perceive(turn, view or self._owner, model or ScriptedModel(), self.trace)


@pytest.fixture
def perceiver(memory, web):
    return lambda **settings: Perceiver(memory, web, settings)
