"""Settings: `config.toml` in the persona's folder, overridden by its `.env`, then by the environment."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tomlkit
from dotenv import set_key
from pydantic import ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from persona.errors import PersonaError
from persona.files import write_whole
from persona.settings.fields import (
    LiveSettings,
    MediaSettings,
    MemorySettings,
    ModelSettings,
    ReflectionSettings,
    ReplySettings,
    StyleSettings,
)

RETIRED = {"reader"}
"""Settings that a stored `config.toml` may still hold. They do nothing."""


class Settings(
    BaseSettings,
    ModelSettings,
    ReplySettings,
    MemorySettings,
    ReflectionSettings,
    StyleSettings,
    MediaSettings,
    LiveSettings,
):
    model_config = SettingsConfigDict(
        env_prefix="PERSONA_",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        populate_by_name=True,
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
    config, dotenv = home / "config.toml", home / ".env"
    with _blaming(config):
        written = tomllib.loads(config.read_text(encoding="utf-8-sig")) if config.exists() else {}
    if unknown := written.keys() - Settings.model_fields.keys() - RETIRED:
        raise PersonaError(f"{config} sets {min(unknown)!r}, which is no setting: correct or remove it.")
    # The sources are added from the strongest down, so a wrong value is blamed on the one that it is in.
    with _blaming("the environment's variables"):
        Settings()  # type: ignore[call-arg]
    with _blaming(dotenv):
        Settings(_env_file=dotenv)  # type: ignore[call-arg]
    with _blaming(config):
        return Settings(_env_file=dotenv, **written)  # type: ignore[call-arg]


@contextmanager
def _blaming(source: Path | str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"The setting {first['loc'][0]} is wrong ({first['msg'].lower()})"
        raise PersonaError(f"{problem}: correct it in {source}.") from None
    except UnicodeError:
        raise PersonaError(f"{source} is not saved as UTF-8: save it again in that encoding.") from None
    except (ValueError, RecursionError) as error:
        raise PersonaError(f"The settings cannot be read ({error}): correct {source}.") from None


def save_setting(home: Path, name: str, value: object) -> None:
    """Write one setting to `config.toml`, keeping the owner's comments."""
    path = home / "config.toml"
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
    document[name] = value
    write_whole(path, tomlkit.dumps(document))


def save_secret(home: Path, variable: str, value: str) -> None:
    """Write a key or a token to the persona's `.env`."""
    path = home / ".env"
    path.touch(mode=0o600)
    set_key(path, variable, value)
