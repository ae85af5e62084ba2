"""The user's settings.toml."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec

from sublens.errors import SublensError
from sublens.places import config_folder
from sublens.text import did_you_mean

S = TypeVar("S", bound=msgspec.Struct)


class Settings(msgspec.Struct, frozen=True):
    member: str | None = None
    timezone: str | None = None
    week_start: str = "monday"
    store_prompt_text: bool = True
    # From a project's name, folder or remote to the name to show. Equal names merge.
    projects: dict[str, str] = {}


def settings_file() -> Path:
    return config_folder() / "settings.toml"


def read_settings() -> Settings:
    path = settings_file()
    return convert(read_toml(path), Settings, str(path)) if path.exists() else Settings()


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise SublensError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, ValueError, RecursionError) as error:
        raise SublensError(f"{path} cannot be read: {error}") from None


def convert(table: dict[str, Any], kind: type[S], where: str) -> S:
    """Checks a TOML table against its declaration, and names the key that is wrong."""
    for name in table.keys() - kind.__struct_fields__:
        raise SublensError(f"{where}: unknown key {name!r}. {did_you_mean(name, kind.__struct_fields__)}")
    try:
        return msgspec.convert(table, kind, strict=False)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$.")
        raise SublensError(f"{where}: {f'key {path[:-1]!r}: ' if path else ''}{cause}") from None


def local_member(settings: Settings) -> str:
    from getpass import getuser

    try:
        return settings.member or getuser()
    except (KeyError, OSError):
        return "me"
