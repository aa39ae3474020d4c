import re
from pathlib import Path

import pytest

from persona.settings import Settings
from tests.examples import run_examples
from tests.fakes.model import ScriptedModel

ROOT = Path(__file__).parents[1]


async def test_the_python_examples_run(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("persona.persona.open_model", lambda *_: ScriptedModel("Biscuit!", "sure", reads="Biscuit."))
    assert await run_examples("python.md") == 3


def test_every_setting_is_documented():
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs/settings.md").read_text(encoding="utf-8")))
    assert {field.validation_alias or name for name, field in Settings.model_fields.items()} - listed == set()


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(("page", "printed"), [("memory.md", "limpets"), ("fidelity.md", "plain prompt")])
def test_the_scripts_run(page, printed, monkeypatch, capsys):
    monkeypatch.setattr("persona.persona.open_model", lambda *_: ScriptedModel("Oh nice.", "That sounds fun!", "ok"))
    [script] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.S)
    exec(script, {})
    assert printed in capsys.readouterr().out
