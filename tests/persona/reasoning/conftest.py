import pytest

from persona import Persona
from tests.persona.reasoning.chats import embedded


@pytest.fixture
def persona():
    with Persona.open(model=embedded()) as opened:
        yield opened
