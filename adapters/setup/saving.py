"""Saves what the owner chose, and says so when it will have no effect."""

from pydantic import SecretStr

from adapters.setup.talk import Talk
from persona import Persona
from persona.services.findings import Finding
from persona.settings import Settings, load_settings, save_secret, save_setting


def save(persona: Persona, talk: Talk, **changes: object) -> None:
    """Secrets go to `.env`, and the rest to `config.toml`."""
    for name, value in changes.items():
        if isinstance(value, SecretStr):
            save_secret(persona.home, variable_of(name), value.get_secret_value())
        else:
            save_setting(persona.home, name, value)
    persona.settings = load_settings(persona.home)
    for name, value in changes.items():
        if (getattr(persona.settings, name) or None) != (value or None):
            text = f"The variable {variable_of(name)} overrides what was just saved: unset it to use your choice."
            talk.report(Finding("problem", "Settings", text))


def variable_of(setting: str) -> str:
    return str(Settings.model_fields[setting].validation_alias or f"PERSONA_{setting.upper()}")
