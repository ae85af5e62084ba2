"""Lists the files that the client reads agents from. Runs on every load, so it imports nothing heavy."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from sublens.definitions.plugins import Plugin, enabled_plugins
from sublens.definitions.settings import default_claude_home, managed_folder

Scope = Literal["managed", "project", "user", "plugin"]

PRECEDENCE: tuple[Scope, ...] = ("managed", "project", "user", "plugin")


class DefinitionFile(NamedTuple):
    """A file that the client reads as an agent definition."""

    path: Path
    scope: Scope
    prefix: str  # "shop-tools:" or "shop-tools:tax:" in a plugin, else ""


def project_files(folder: Path) -> list[DefinitionFile]:
    """The files in `.claude/agents` from a folder up to its repository's root, highest precedence first."""
    return [file for agents in project_agent_folders(folder) for file in folder_files(agents, "project")]


def home_files(claude_home: Path, project: Path | None = None) -> list[DefinitionFile]:
    """The user's agents, then those of enabled plugins. A project's settings can switch plugins too."""
    files = folder_files(claude_home / "agents", "user")
    return files + [file for plugin in enabled_plugins(claude_home, project) for file in plugin_files(plugin)]


def managed_files() -> list[DefinitionFile]:
    """The agents that an administrator has installed."""
    return folder_files(managed_folder() / ".claude" / "agents", "managed")


def project_agent_folders(folder: Path) -> list[Path]:
    """The `.claude/agents` folders that a session started in a folder reads, nearest first."""
    if not os.path.isdir(folder):
        return []
    folder = Path(os.path.abspath(folder))
    home, claude_home = os.path.realpath(Path.home()), os.path.realpath(default_claude_home())
    found = []
    for parent in (folder, *folder.parents):
        if os.path.realpath(parent) == home:
            break
        agents = parent / ".claude" / "agents"
        if os.path.isdir(agents) and os.path.realpath(agents.parent) != claude_home:
            found.append(agents)
        if os.path.exists(parent / ".git"):
            break
    return found


def folder_files(folder: Path, scope: Scope) -> list[DefinitionFile]:
    """The definitions under a folder. Of two with one name, the client keeps the one that sorts last."""
    paths = sorted((path for path in files_under(folder) if path.name.endswith(".md")), key=Path.as_posix)
    return [DefinitionFile(path, scope, "") for path in reversed(paths)]


def plugin_files(plugin: Plugin) -> list[DefinitionFile]:
    """A plugin's definitions. Subfolders become part of their names."""
    files = []
    for place in plugin.agent_paths:
        for path in [place] if os.path.isfile(place) else files_under(place):
            if path.name.lower().endswith(".md"):
                parts = (plugin.name, *path.relative_to(place).parts[:-1])
                files.append(DefinitionFile(path, "plugin", ":".join(parts) + ":"))
    return files


def files_under(folder: Path) -> Iterator[Path]:
    """Every regular file under a folder."""
    for parent, _, names in walk(folder):
        yield from (parent / name for name in names if os.path.isfile(parent / name))


def walk(folder: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """`os.walk` in sorted order, following links but entering no folder twice."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(set(folders) - {".git", "node_modules"})
        yield Path(parent), folders, sorted(names)
