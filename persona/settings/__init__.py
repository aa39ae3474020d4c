"""Settings: `config.toml` in the persona's folder, overridden by its `.env`, then by the environment."""

import tomllib
from pathlib import Path

import tomlkit
from dotenv import set_key
from pydantic import ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from persona.errors import PersonaError
from persona.settings.live import LiveSettings
from persona.settings.memory import MemorySettings
from persona.settings.models import ModelSettings
from persona.settings.reflection import ReflectionSettings
from persona.settings.reply import ReplySettings
from persona.settings.senses import SenseSettings
from persona.settings.style import StyleSettings

RETIRED = {"reader"}
"""Settings that a stored `config.toml` may still hold. They do nothing."""


class Settings(
    BaseSettings,
    ModelSettings,
    ReplySettings,
    MemorySettings,
    ReflectionSettings,
    StyleSettings,
    SenseSettings,
    LiveSettings,
):
    model_config = SettingsConfigDict(
        env_prefix="PERSONA_", env_ignore_empty=True, extra="ignore", frozen=True, populate_by_name=True
    )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, dotenv_settings, init_settings


def load_settings(home: Path) -> Settings:
    path = home / "config.toml"
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
        if unknown := written.keys() - Settings.model_fields.keys() - RETIRED:
            raise PersonaError(f"{path} sets {min(unknown)!r}, which is no setting: correct or remove it.")
        return Settings(_env_file=home / ".env", **written)  # type: ignore[call-arg]
    except ValidationError as error:
        first = error.errors()[0]
        raise PersonaError(
            f"The setting {first['loc'][0]} is wrong ({first['msg'].lower()}): "
            f"correct it in {path} or in the environment."
        ) from None
    except ValueError as error:
        raise PersonaError(f"The settings cannot be read ({error}): correct {path}.") from None


def save_setting(home: Path, name: str, value: object) -> None:
    """Write one setting to `config.toml`, keeping the owner's comments."""
    path = home / "config.toml"
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
    document[name] = value
    replacement = path.with_suffix(".new")
    replacement.write_text(tomlkit.dumps(document), encoding="utf-8")
    replacement.replace(path)


def save_secret(home: Path, variable: str, value: str) -> None:
    """Write a key or a token to the persona's `.env`."""
    path = home / ".env"
    path.touch(mode=0o600)
    set_key(path, variable, value)
