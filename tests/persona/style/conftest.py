from itertools import count

import pytest

from memory import Account, Audience, Memory, Said
from persona.settings import Settings
from persona.style import Styles


class History:
    """A real store, with short ways to write to it and to ask for a profile."""

    def __init__(self, home):
        home.mkdir()
        self.home, self.memory, self._ids = home, Memory(home), count()
        self.styles = self.reopen()

    def reopen(self, **settings):
        return Styles(self.home, self.memory, Settings(**settings))

    def write(self, friend, texts, author="owner", style=True):
        chat = self.memory.people.open_chat(
            "test", friend, friend, "direct", live=False, peer=Account("test", friend, friend)
        )
        said = [Said(Account("test", "Me", "me"), author, text, id=str(next(self._ids))) for text in texts]
        return self.memory.write.add_messages(chat, said, style=style)

    def profile(self, friend=None, before=None):
        audience = Audience.contact(self.memory.people.find_contact(friend).id) if friend else Audience.owner()
        return self.styles.for_view(self.memory.view(audience, before))


@pytest.fixture
def history(home):
    history = History(home)
    yield history
    history.memory.close()
