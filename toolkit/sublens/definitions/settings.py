"""Reads the client's JSON files: its settings, and its records of plugins."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from sublens.errors import SublensError


def default_claude_home() -> Path:
    """`CLAUDE_CONFIG_DIR`, else `~/.claude`."""
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def managed_folder() -> Path:
    """Where an administrator puts settings and agents for everyone on the machine."""
    folders = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}
    return Path(folders.get(sys.platform, "/etc/claude-code"))


def settings_files(claude_home: Path, project: Path | None) -> list[Path]:
    """The settings files that exist, lowest precedence first."""
    paths = [claude_home / "settings.json"]
    if project:
        paths += [project / ".claude" / "settings.json", project / ".claude" / "settings.local.json"]
    paths.append(managed_folder() / "managed-settings.json")
    paths += sorted(managed_folder().glob("managed-settings.d/*.json"))
    return [path for path in dict.fromkeys(paths) if os.path.isfile(path)]


def read_json(path: Path) -> Any:
    """A JSON file's value. A blank file is an empty object."""
    try:
        return json.loads(path.read_text(encoding="utf-8-sig").rstrip() or "{}")
    except (OSError, ValueError, RecursionError) as error:
        raise SublensError(f"Cannot read {path.name}: {error}") from error


def json_or_none(path: Path) -> Any:
    """A JSON file's value, or None where the file is missing or broken."""
    try:
        return read_json(path) if os.path.isfile(path) else None
    except SublensError:
        return None


def lookup(value: Any, *keys: str) -> Any:
    """`value[key][key]...`, or None where the data has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def deny_rules(settings: Any) -> list[str]:
    """The rules under `permissions.deny` in a settings file's value."""
    return [rule for rule in listed(lookup(settings, "permissions", "deny")) if isinstance(rule, str)]


def listed(value: Any) -> list[Any]:
    """The items of a field that holds nothing, one item or a list."""
    return value if isinstance(value, list) else [] if value is None else [value]
