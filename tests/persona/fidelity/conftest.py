import pytest

from persona import Persona
from tests.fakes.model import ScriptedModel
from tests.persona.fidelity.history import add_chat, conversations


@pytest.fixture(scope="package")
def shared_persona(tmp_path_factory):
    with Persona.open(tmp_path_factory.mktemp("fidelity"), model=ScriptedModel()) as persona:
        add_chat(persona.memory, "Ann", conversations("Ann", range(0, 20, 2)))
        add_chat(persona.memory, "Bob", conversations("Bob", range(1, 20, 2)))
        persona.styles.rebuild()
        persona.memory.index_pending()
        yield persona


@pytest.fixture
def persona(shared_persona):
    """Sixty replies over twenty days, to Ann and Bob in turn."""
    shared_persona.model = ScriptedModel("Indeed, it was rather wonderful.")
    return shared_persona
