"""Dates what each definition said, from its git history and the file on disk."""

import os
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from sublens.definitions import git
from sublens.definitions.definition import Definition, parse, read_content
from sublens.definitions.places import DefinitionFile


class Version(NamedTuple):
    """What a file defined from one moment on."""

    saved_at: datetime  # UTC
    definition: Definition | None  # None: deleted, or not loadable


def versions(files: list[DefinitionFile]) -> dict[DefinitionFile, list[Version]]:
    """Each file's versions, oldest first: its commits, then the file on disk, dated by its mtime.

    A save that leaves the frontmatter as it was is no new version. Works without git.
    """
    # Agents are often links into a repository of dotfiles.
    targets = {file: Path(os.path.realpath(file.path)) for file in files}
    by_repository = defaultdict(list)
    for target in targets.values():
        if root := git.repository_root(target):
            by_repository[root].append(target)
    commits: dict[Path, list[git.Commit]] = {}
    for root, paths in by_repository.items():
        commits |= git.commits(root, paths)
    return {file: _versions_of(file, commits.get(target, [])) for file, target in targets.items()}


def _versions_of(file: DefinitionFile, commits: list[git.Commit]) -> list[Version]:
    found: list[Version] = []
    for saved_at, content in [*commits, *_on_disk(file.path)]:
        definition = None if content is None else parse(content, file)
        if not found:
            found.append(Version(saved_at, definition))
        elif definition != found[-1].definition:
            # A wrong clock must not put a version before the one that it replaced.
            found.append(Version(max(saved_at, found[-1].saved_at), definition))
    return found


def _on_disk(path: Path) -> list[tuple[datetime, bytes]]:
    try:
        return [(datetime.fromtimestamp(path.stat().st_mtime, UTC), read_content(path))]
    except (OSError, ValueError, OverflowError):
        return []
