"""Finds the plugins that are switched on, and where each keeps its agents."""

import os
from pathlib import Path
from typing import NamedTuple

from sublens.definitions.settings import json_or_none, listed, lookup, settings_files

MANIFEST = Path(".claude-plugin", "plugin.json")


class Plugin(NamedTuple):
    name: str
    root: Path
    agent_paths: list[Path]  # files and folders


def read_plugin(root: Path, default_name: str) -> Plugin:
    """The plugin in a folder. `agents` in its manifest replaces the `agents/` folder."""
    manifest = json_or_none(root / MANIFEST)
    name = lookup(manifest, "name")
    declared = [path for path in listed(lookup(manifest, "agents")) if isinstance(path, str)]
    paths = [Path(os.path.normpath(root / path)) for path in declared or ["agents"]]
    inside = [path for path in paths if path.is_relative_to(os.path.normpath(root))]
    return Plugin(name if name and isinstance(name, str) else default_name, root, inside)


def enabled_plugins(claude_home: Path, project: Path | None) -> list[Plugin]:
    """The installed plugins that the settings switch on."""
    installed = lookup(json_or_none(claude_home / "plugins" / "installed_plugins.json"), "plugins")
    if not isinstance(installed, dict):
        return []
    switches: dict[str, object] = {}
    for path in settings_files(claude_home, project):
        if isinstance(enabled := lookup(json_or_none(path), "enabledPlugins"), dict):
            switches |= enabled
    plugins = []
    for plugin_id, installs in installed.items():
        name, _, marketplace = plugin_id.partition("@")
        if switches.get(plugin_id) and (
            root := _local_source(claude_home, name, marketplace) or _installed_copy(installs, project)
        ):
            plugins.append(read_plugin(root, name))
    return plugins


def _installed_copy(installs: object, project: Path | None) -> Path | None:
    """The copy installed for this project, else for the user, else any."""
    copies = [install for install in listed(installs) if isinstance(lookup(install, "installPath"), str)]
    copies.sort(key=lambda copy: (copy.get("projectPath") != str(project), "projectPath" in copy))
    return Path(copies[0]["installPath"]) if copies else None


def _local_source(claude_home: Path, name: str, marketplace: str) -> Path | None:
    """The client reads a plugin in place, not from its cache, when the marketplace is a local folder."""
    source = lookup(json_or_none(claude_home / "plugins" / "known_marketplaces.json"), marketplace, "source")
    if lookup(source, "source") != "directory" or not isinstance(folder := lookup(source, "path"), str):
        return None
    for entry in listed(lookup(json_or_none(Path(folder, ".claude-plugin", "marketplace.json")), "plugins")):
        if lookup(entry, "name") == name and isinstance(relative := lookup(entry, "source"), str):
            return Path(folder, relative)
    return None
