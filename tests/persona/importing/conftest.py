import json
from pathlib import Path

import pytest

from memory import Audience, Memory
from persona.importing import import_exports

CASES = Path(__file__).with_name("cases")


class Store:
    """A memory, and a folder for the files that are imported into it."""

    def __init__(self, folder):
        self.files = folder / "files"
        self.files.mkdir(parents=True, exist_ok=True)
        self.memory = Memory(folder)

    def write(self, name, content):
        path = self.files / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def add(self, name, content, **options):
        return self.import_(self.write(name, content), **options)

    def import_(self, paths, **options):
        return import_exports(self.memory, paths, **options)

    def items(self, audience=None, **filters):
        return list(self.memory.view(audience or Audience.owner()).items("message", **filters))

    def texts(self, **filters):
        return [item.text for item in self.items(**filters)]

    def shown_to(self, name):
        return self.texts(audience=Audience.contact(self.memory.people.find_contact(name).id))

    def chats(self):
        return [(chat.name, chat.kind) for chat in self.memory.people.chats() if not chat.live]

    def dump(self):
        return [line for line in self.memory.export() if "sqlite_sequence" not in line]


@pytest.fixture
def store(tmp_path):
    made = Store(tmp_path)
    yield made
    made.memory.close()


def whatsapp(*messages, day="23/01/2025"):
    """An Android export of `(minute, sender, text)`."""
    return "".join(f"{day}, 10:{minute:02} - {sender}: {text}\n" for minute, sender, text in messages)


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def telegram(peer, name, *messages, kind="personal_chat"):
    """A chat of `(id, sender's id, text)`, in which the owner is Nora, 101."""
    return {
        "name": name,
        "type": kind,
        "id": peer,
        "messages": [
            {
                "id": number,
                "type": "message",
                "date_unixtime": str(1_700_000_000 + 60 * number),
                "from": "Nora" if sender == 101 else name,
                "from_id": f"user{sender}",
                "text": text,
            }
            for number, sender, text in messages
        ],
    }
