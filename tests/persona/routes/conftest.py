import pytest

from persona import Persona
from tests.fakes.model import ScriptedModel


@pytest.fixture
def persona():
    with Persona.open(model=ScriptedModel("sounds good")) as persona:
        yield persona


@pytest.fixture
def router(persona):
    return persona.router
