"""Runs every check. One that fails stops only those that depend on it."""

import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

from adapters.setup.installation import check_folder, check_libraries
from adapters.setup.talk import Talk
from persona.errors import PersonaError
from persona.home import locate
from persona.services.findings import Finding, passed
from persona.text.printing import plural


def examine(talk: Talk, model_spec: str | None, *, demo: bool) -> None:
    with talk.working("Loading the libraries"):
        libraries = check_libraries()
    home = locate(None, demo=demo)
    talk.report(libraries, *check_folder(home))
    try:
        if home.is_dir() or not home.exists():
            _examine_persona(home, talk, model_spec, demo=demo)
    except ImportError:
        if passed([libraries]):
            raise
    count = talk.problems
    talk.say(f"\n{plural(count, 'problem')} to put right." if count else "\nNothing is wrong.")


def _examine_persona(home: Path, talk: Talk, model_spec: str | None, *, demo: bool) -> None:
    # Imported only now, so that a broken installation is reported first.
    from adapters.platforms import platforms
    from adapters.setup import bots, lookups, model, other_models
    from persona import Persona
    from persona.encoders import open_memory
    from persona.live.claim import owner_of
    from persona.routes import Router
    from persona.services import health
    from persona.settings import load_settings
    from persona.style import Styles

    try:
        settings = load_settings(home)
    except PersonaError as error:
        talk.report(Finding("problem", "Settings", str(error)))
        return
    if model_spec:
        settings = settings.model_copy(update={"model": model_spec})

    with ExitStack() as opened:
        memory, notes = None, list[str]()
        try:
            if demo and not home.exists():
                Persona.open(demo=True).close()
            if (home / "memory.sqlite").exists():
                memory = opened.enter_context(closing(open_memory(home, settings, notes.append)))
            stored = health.check_store(home, memory) if memory else health.NO_HISTORY
        except sqlite3.Error as error:
            stored = health.unusable(home, error)
        talk.report(stored)
        if memory and stored.state == "ok":
            talk.report(health.check_index(home, settings, memory, notes))
            talk.report(health.check_tone(Styles(home, memory, settings), memory, settings))
            try:
                if routes := Router(home, memory).routes:
                    talk.report(Finding("ok", "Routes", f"{len(routes)} in routes.toml."))
            except PersonaError as error:
                talk.report(Finding("problem", "Routes", str(error)))
        talk.report(model.check(settings, talk))
        english = not memory or not passed([stored]) or memory.is_english
        talk.report(*other_models.check(settings, talk, english=english))
        talk.report(lookups.check(settings, talk))
        for platform in platforms():
            is_unclaimed = bool(memory and passed([stored]) and not owner_of(memory, settings, platform.name))
            talk.report(*bots.check(platform, settings, talk, is_unclaimed=is_unclaimed))
