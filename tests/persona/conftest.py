import json

import pytest

from persona import Persona

HISTORY = [
    ("Sam", "Sam", "2024-03-01T10:00", "did you name the kitten"),
    ("Sam", "Nora", "2024-03-01T10:01", "yes my kitten is called biscuit"),
    ("Sam", "Sam", "2024-04-02T18:00", "my boss shouted at me today"),
    ("Sam", "Nora", "2024-04-02T18:01", "ugh what a toad"),
    ("Kim", "Kim", "2024-05-03T09:00", "any news"),
    ("Kim", "Nora", "2024-05-03T09:01", "dont tell anyone but im moving to zanzibar"),
]


@pytest.fixture
def nora(home, tmp_path):
    """Opens a small persona with the given model and settings, and closes it after the test."""
    export = tmp_path / "history.jsonl"
    rows = (dict(zip(("chat", "sender", "time", "text"), row, strict=True)) for row in HISTORY)
    export.write_text("\n".join(map(json.dumps, rows)))
    opened = []

    def open_nora(model, **settings):
        home.mkdir(exist_ok=True)
        (home / "config.toml").write_text("".join(f"{name} = {value}\n" for name, value in settings.items()))
        opened.append(Persona.open(model=model))
        opened[-1].import_exports([export], me=["Nora"])
        return opened[-1]

    yield open_nora
    for persona in opened:
        persona.close()
