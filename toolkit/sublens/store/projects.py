"""Which project a working folder belongs to. Reads git's files itself, so git need not be installed."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from sublens.transcripts.keys import key
from sublens.transcripts.rows import Session

_WORKTREE = re.compile(r"[/\\]\.claude[/\\]worktrees[/\\].*")
_HOME = re.compile(r"(?:[A-Za-z]:)?/(?:(?:home|Users)/[^/]+|root)")
_REMOTE_URL = re.compile(r'^\s*\[remote "([^"]+)"\][^\[]*?^\s*url\s*=\s*"?([^\s"]+)', re.MULTILINE)


class Project(NamedTuple):
    # The folder whose agent files the session saw.
    place: str
    folder: str
    name: str
    # Empty where there is none, or none could be read.
    remote: str


def add_projects(sessions: list[Session], known: dict[str, Project]) -> None:
    for session in sessions:
        session.is_from_bundle = False
        if cwd := session.cwd:
            project = known[cwd] = known.get(cwd) or _find_project(cwd)
            session.cwd, session.place_id = project.place, key(project.place)
            session.folder, session.folder_id, session.folder_name = (
                project.folder,
                key(project.folder),
                project.name,
            )
            session.remote = project.remote


def plain_remote(url: str) -> str:
    """`host/owner/name`, with no credentials, and the same for the SSH and HTTPS forms."""
    url = url.partition("?")[0]
    found = re.fullmatch(r"[\w+]+://(?:.*@)?([^/:@]+)(?::\d*)?/(.+)|(?:[^/]*@)?([^/:\\]{2,}):/?(?!/)(.+)", url)
    if found is None:
        return ""
    host, path = filter(None, found.groups())
    return f"{host}/{path.strip('/').removesuffix('.git')}".lower()


def _find_project(cwd: str) -> Project:
    place = _WORKTREE.sub("", cwd)
    if re.match(r"[A-Za-z]:[/\\]", place):
        place = place[0].upper() + place[1:].replace("/", "\\")
    folder, remote = place, ""
    try:
        if os.path.isabs(place):
            for parent in (Path(place), *Path(place).parents):
                # A home folder under git holds dotfiles, not every project below it.
                if parent == Path.home():
                    break
                if (parent / ".git").exists():
                    folder, remote = _read_repository(parent)
                    break
    except (OSError, ValueError):
        pass
    path = folder.replace("\\", "/").rstrip("/")
    # The last part of a home folder is a person's name.
    is_home = _HOME.fullmatch(path) or folder == str(Path.home())
    return Project(place, folder, "~" if is_home else path.rpartition("/")[2] or "/", remote)


def _read_repository(root: Path) -> tuple[str, str]:
    git = root / ".git"
    if git.is_file():
        git = root / git.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
        if (git / "commondir").exists():
            git = (git / (git / "commondir").read_text(encoding="utf-8").strip()).resolve()
            root = git.parent if git.name == ".git" else git
    urls = dict(_REMOTE_URL.findall((git / "config").read_text(encoding="utf-8", errors="replace")))
    return str(root), plain_remote(urls.get("origin") or next(iter(urls.values()), ""))
