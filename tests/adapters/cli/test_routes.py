import json

import pytest
from typer.testing import CliRunner

from adapters.cli import app
from persona import PersonaError

ENTRIES = [
    {"task": "say hi", "actions": [{"type": "reply", "content": "Hi", "input": "_NONE_"}]},
    {
        "task": "echo this",
        "actions": [
            {"type": "command", "content": "cat", "input": "_PROMPT_"},
            {"type": "reply", "content": "", "input": "_OUTPUT_"},
        ],
    },
]


def routes(*arguments):
    return CliRunner().invoke(app, ["routes", *map(str, arguments)], catch_exceptions=False).stdout


def tasks():
    return [json.loads(line)["task"] for line in routes("--json").splitlines()]


def test_add_list_try_and_remove(tmp_path):
    ran = tmp_path / "ran"
    routes("add", "water the plants", f"command:touch {ran}", "reply:Watered: all", "--also", "the plants are dry")
    routes("add", "what is your address", "reply:\x1b[2J12 High St", "--threshold", "0.8")
    listing = routes("list")
    assert "1. water the plants" in listing and "also: the plants are dry" in listing and r"\x1b[2J12" in listing
    best, other = map(json.loads, routes("try", "please water my plants", "--json").splitlines())
    assert best["score"] > 0.7 and best["outcome"] == "asks first" and other["outcome"] is None
    assert not ran.exists()
    assert "Watered: all" in routes("try", "please water my plants", "--run") and ran.exists()
    routes("remove", 1)
    routes("remove", "What is your address?")
    assert tasks() == []
    with pytest.raises(PersonaError, match="No route"):
        routes("remove", 1)


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ENTRIES).encode(),
        json.dumps(ENTRIES).encode("utf-16"),
        "\r\n".join(map(json.dumps, ENTRIES)).encode(),
    ],
    ids=["list", "UTF-16", "lines"],
)
def test_importing_twice_adds_once(tmp_path, content):
    (file := tmp_path / "tasks.json").write_bytes(content)
    routes("import", file)
    routes("import", file)
    assert tasks() == ["say hi", "echo this"]
    assert routes("try", "Echo this!", "--run").endswith("\nEcho this!\n")


def test_one_wrong_entry_imports_nothing(tmp_path):
    (file := tmp_path / "tasks.json").write_text(json.dumps([*ENTRIES, {"task": "x"}]))
    with pytest.raises(PersonaError, match=r"Route 3 .*actions"):
        routes("import", file)
    assert tasks() == []


def test_the_owner_s_own_edits_are_kept(home):
    home.mkdir()
    written = '# mine\n[[routes]]\ntask = "a"\nactions = [{ type = "reply", content = "b" }]\n'
    (home / "routes.toml").write_text(written)
    routes("add", "c", "reply:d")
    assert (home / "routes.toml").read_text().startswith(written) and tasks() == ["a", "c"]
