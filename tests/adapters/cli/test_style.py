import json
import re

import pytest
from typer.testing import CliRunner

from adapters.cli import app
from persona import Persona
from persona.errors import PersonaError
from tests.fakes.openai import FakeOpenAI
from tests.styler.voices import CASUAL_TEXTS


def run(*arguments, typed=None):
    result = CliRunner().invoke(app, arguments, input=typed, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture
def imported(tmp_path, monkeypatch):
    monkeypatch.setenv("PERSONA_MEASURE_TONE", "false")

    def imported(texts, me="Me"):
        rows = [{"sender": "Ann", "text": "hello"}, *({"sender": me, "text": text} for text in texts)]
        (path := tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, rows)))
        with Persona.open(create=True) as persona:
            persona.import_exports([path], me=me)

    return imported


def test_profile_draws_bars_and_prints_the_same_as_json(imported):
    imported(CASUAL_TEXTS * 4)
    shown = run("profile", "--with", "ann").stdout
    assert "style with Ann, from 64 messages" in shown
    assert "█" in shown
    found = json.loads(run("profile", "--json").stdout)
    assert found["sections"]["Capitals"][0]["shares"] == {"yes": 0}


@pytest.mark.parametrize(
    "texts",
    [CASUAL_TEXTS[:10], ["😂", "👍👍"] * 9, ["A huge paste. " * 4000], ["明天见", "好的，谢谢"] * 9],
    ids=["ten", "emoji", "paste", "chinese"],
)
def test_a_thin_history_says_what_it_could_not_measure_and_still_restyles(imported, texts, tmp_path):
    imported(texts)
    assert "Could not measure" in run("profile", "--html", str(tmp_path / "me.html")).stderr
    assert "Could not measure" in (tmp_path / "me.html").read_text()
    assert "garden" in run("restyle", "It is in the garden.").stdout


def test_the_page_stands_alone_and_keeps_text_as_text(imported, tmp_path):
    imported([*CASUAL_TEXTS, "the plan is zanzibar <3"] * 4, me="<script>x</script>")
    run("profile", "--set", "mood=<img>", "--html", str(tmp_path / "me.html"))
    page = (tmp_path / "me.html").read_text()
    assert "&lt;script&gt;" in page
    assert "&lt;3" in page
    assert not any(text in page for text in ("<script", "<img", "http:", "https:", "zanzibar"))


def test_a_tone_model_that_fails_does_not_fail_the_profile(imported, monkeypatch, tmp_path):
    imported(CASUAL_TEXTS * 4)
    with FakeOpenAI("dry") as server:
        for name, value in {**server.env(), "PERSONA_TONE_MODEL": str(tmp_path)}.items():
            monkeypatch.setenv(name, value)
        result = run("profile", "--tone", "--json")
    assert "tone_model" in result.stderr
    assert json.loads(result.stdout)["diction"] == {}


def test_restyle_answers_each_line_and_a_seed_repeats_it(imported):
    imported(CASUAL_TEXTS * 4)
    arguments, typed = ("restyle", "--no-model", "--json", "--seed", "1"), "See you there.\n\nI do not mind.\n"
    first, blank, last = (json.loads(line)["bubbles"] for line in run(*arguments, typed=typed).stdout.splitlines())
    assert "see u there" in " ".join(first)
    assert blank == []
    assert "i dont mind" in " ".join(last)
    assert run(*arguments, typed=typed).stdout == run(*arguments, typed=typed).stdout


def test_explain_shows_the_rewrite_and_each_stage(imported, monkeypatch):
    imported(CASUAL_TEXTS * 4)
    with FakeOpenAI("I can't make the dinner.") as server:
        for name, value in server.env().items():
            monkeypatch.setenv(name, value)
        run("restyle", "Regrettably I cannot attend the dinner.", "--no-model")
        assert not server.requests
        shown = run("restyle", "Regrettably I cannot attend the dinner.", "--explain").stdout
    assert "tone  I can't make the dinner." in shown
    assert re.search("contractions  (I )?cant make the dinner.", shown)


def test_restyle_sends_no_control_codes_to_the_terminal_and_refuses_a_book(imported):
    imported(CASUAL_TEXTS)
    assert "\x1b" not in run("restyle", "Look \x1b[2J here.", "--explain").stdout
    with pytest.raises(PersonaError, match="in parts"):
        run("restyle", "word " * 5000)
