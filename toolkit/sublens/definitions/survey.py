"""Works out what a folder is (a project, a plugin or a collection), and which files load together."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from sublens.definitions import places
from sublens.definitions.places import DefinitionFile
from sublens.definitions.plugins import MANIFEST, read_plugin

# Skills, commands and output styles have a name and a description too.
_NOT_AGENTS = {"skills", "commands", "output-styles", "venv", "site-packages"}
_TEXT_SUFFIXES = {".md", ".markdown", ".mdx", ".txt", ".yaml", ".yml", ""}
_HEAD_BYTES = 16_384


class Group(NamedTuple):
    """Files that load in one session, where they can shadow each other."""

    files: list[DefinitionFile]  # highest precedence first
    misnamed: list[Path]  # definitions that the client passes over for their extension
    project: Path | None = None


def survey(folder: Path, claude_home: Path) -> list[Group]:
    """The groups of files to check for a folder."""
    if folder == claude_home or folder.is_relative_to(claude_home / "agents"):
        return [_session(None, claude_home)]
    for parent in folder.parents:
        if folder == parent / ".claude" or folder.is_relative_to(parent / ".claude" / "agents"):
            return [_session(parent, claude_home)]
    if folder.name == "agents" and os.path.isfile(folder.parent / MANIFEST):
        folder = folder.parent
    elif os.path.isdir(folder / ".claude" / "agents"):
        publishes_plugins = os.path.isdir(folder / MANIFEST.parent)
        return [_session(folder, claude_home), *(_collection(folder, False) if publishes_plugins else [])]
    return _collection(folder, True) or [_session(folder, claude_home)]


def _session(project: Path | None, claude_home: Path) -> Group:
    """All that a session started in a project reads."""
    folders = places.project_agent_folders(project) if project else []
    in_project = [file for folder in folders for file in places.folder_files(folder, "project")]
    files = [*places.managed_files(), *in_project, *places.home_files(claude_home, project)]
    return Group(files, _misnamed([*folders, claude_home / "agents"], files), project)


def _collection(top: Path, with_loose_files: bool) -> list[Group]:
    """A group for each plugin and project under a folder, and one for the definitions outside them."""
    groups = []
    loose: list[Path] = []
    is_project = any(os.path.exists(top / mark) for mark in (".git", ".claude"))
    for folder, subfolders, names in places.walk(top):
        if _is_plugin(folder, top):
            plugin = read_plugin(folder, folder.name)
            files = places.plugin_files(plugin)
            groups.append(Group(files, _misnamed(plugin.agent_paths, files)))
            subfolders[:] = [name for name in subfolders if name == "plugins"]
        elif with_loose_files:
            if files := places.folder_files(agents := folder / ".claude" / "agents", "project"):
                groups.append(Group(files, _misnamed([agents], files), folder))
            paths = [folder / name for name in names if name.lower().endswith(".md") and name != "SKILL.md"]
            if _are_definitions(paths, expected=(folder == top and not is_project) or folder.name == "agents"):
                loose += filter(os.path.isfile, paths)
        subfolders[:] = [name for name in subfolders if name not in _NOT_AGENTS and not name.startswith(".")]
    loose.sort(key=Path.as_posix, reverse=True)
    files = [DefinitionFile(path, "project", "") for path in loose if path.suffix == ".md"]
    groups.append(Group(files, [path for path in loose if path.suffix != ".md" and _is_definition(path)]))
    return [group for group in groups if group.files or group.misnamed]


def _is_plugin(folder: Path, top: Path) -> bool:
    """A manifest is optional, so a folder with `agents/` also counts when it stands among plugins."""
    if os.path.isfile(folder / MANIFEST):
        return True
    if folder.parent.name.endswith("plugins"):
        return _are_definitions(list(folder.glob("agents/**/*.md")), expected=True)
    if folder == top or not _has_agents(folder):
        return False
    return any(sibling != folder and _has_agents(sibling) for sibling in folder.parent.iterdir())


def _has_agents(folder: Path) -> bool:
    return any(map(_is_definition, folder.glob("agents/*.md")))


def _are_definitions(paths: list[Path], expected: bool) -> bool:
    """Whether a folder's Markdown files are meant as agents. Where they are expected, a hint is enough."""
    keys = map(_leading_keys, paths)
    return any({b"name", b"description"} <= found or (expected and found and b"title" not in found) for found in keys)


def _misnamed(folders: list[Path], files: list[DefinitionFile]) -> list[Path]:
    read = {file.path for file in files}
    others = (path for folder in folders for path in places.files_under(folder) if path not in read)
    return [path for path in others if path.suffix.lower() in _TEXT_SUFFIXES and _is_definition(path)]


def _is_definition(path: Path) -> bool:
    return {b"name", b"description"} <= _leading_keys(path)


def _leading_keys(path: Path) -> set[bytes]:
    """Which telling keys a file's frontmatter seems to have, however broken it is."""
    if not os.path.isfile(path):
        return set()
    try:
        with path.open("rb") as stream:
            head = stream.read(_HEAD_BYTES).lstrip(b"\xef\xbb\xbf \t\r\n")
    except OSError:
        return set()
    block = head.partition(b"\n---")[0] if head.startswith(b"---") else b""
    return set(re.findall(rb"^(name|description|title):", block, re.MULTILINE))
