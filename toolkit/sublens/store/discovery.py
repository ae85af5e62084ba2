"""Finds transcripts and bundles, each once by its real path."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

from sublens.errors import SublensError
from sublens.places import sample_folder
from sublens.transcripts.location import COMPACTION_FILE, META_SUFFIX, UNREAD, Job, claude_home, meta_path

_NOT_TRANSCRIPTS = {"journal.jsonl", "history.jsonl"}
_SKIPPED_FOLDERS = {".git", "node_modules", "tool-results", "__MACOSX"}
_HOME_MARKS = {"settings.json", "history.jsonl", ".claude.json", "shell-snapshots", "plugins", "todos"}
_marks = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns")


@dataclass
class Found:
    transcripts: dict[str, Job] = field(default_factory=dict)
    bundles: dict[str, Job] = field(default_factory=dict)
    # The number of files under each path that was asked for.
    counts: dict[Path, int] = field(default_factory=dict)


def default_places() -> list[Path]:
    """CLAUDE_CONFIG_DIR if it is set; otherwise where the client and the desktop app keep transcripts."""
    if chosen := os.environ.get("CLAUDE_CONFIG_DIR"):
        return [Path(chosen).expanduser()]
    from platformdirs import user_config_path

    usual = Path.home() / ".claude"
    others = [
        Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "claude"),
        user_config_path("Claude", appauthor=False, roaming=True) / "local-agent-mode-sessions",
    ]
    return [place for place in (usual, *others) if place.is_dir()] or [usual]


def places_to_load(paths: Sequence[str | os.PathLike[str]], sample: bool) -> list[Path]:
    """What `sublens load` reads. Of the usual places it leaves out the empty ones, unless all are."""
    if sample and paths:
        raise SublensError("Give either paths or the sample, not both.")
    if sample or paths:
        return [Path(path) for path in paths] or [sample_folder()]
    usual = default_places()
    return usual if len(usual) == 1 else [path for path, count in discover(usual).counts.items() if count] or usual


def discover(roots: Iterable[Path]) -> Found:
    found = Found()
    for root in roots:
        files: dict[str, os.stat_result | None] = {}
        if os.path.isdir(root):
            _walk(str(root), files)
        elif os.path.isfile(root) and root.suffix.lower() in (".jsonl", ".zip", ".record"):
            meta = Path(meta_path(str(root)))
            files = {str(path): path.stat() for path in (root, meta) if path.exists()}
        found.counts[root] = len(files)
        for path, status in files.items():
            if path.lower().endswith(".zip"):
                found.bundles[path] = _job(path, status, None)
            elif path.endswith(META_SUFFIX):
                transcript = path.removesuffix(META_SUFFIX) + ".jsonl"
                found.transcripts[transcript] = _job(transcript, files.get(transcript), status)
            elif path not in found.transcripts:
                found.transcripts[path] = _job(path, status, None)
    return found


def _job(path: str, status: os.stat_result | None, meta: os.stat_result | None) -> Job:
    marks = (_marks(status) if status else ()) + (_marks(meta) if meta else ())
    # Hashes of numbers are the same in every process. One that changed with Python would only cause a reread.
    return Job(path, status.st_size if status else 0, hash(marks) if marks else UNREAD, meta is not None)


def _walk(root: str, files: dict[str, os.stat_result | None]) -> None:
    """What cannot be listed gets no status; reading it then names the cause."""
    waiting, seen = [root], {root}
    while waiting:
        folder = waiting.pop()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except FileNotFoundError:
            continue
        except OSError:
            files[folder] = None
            continue
        if "projects" in entries and (folder.endswith("claude") or not _HOME_MARKS.isdisjoint(entries)):
            entries = {"projects": entries["projects"]}
        for name, entry in entries.items():
            path = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
            try:
                if entry.is_dir():
                    if name not in _SKIPPED_FOLDERS and path not in seen:
                        seen.add(path)
                        waiting.append(path)
                elif _is_wanted(name, folder) and entry.is_file():
                    files[path] = entry.stat()
            except FileNotFoundError:
                continue
            except OSError:
                files[entry.path] = None


def _is_wanted(name: str, folder: str) -> bool:
    if name.endswith(".jsonl"):
        # macOS leaves "._" twins of files on foreign disks.
        return name not in _NOT_TRANSCRIPTS and not name.startswith("._")
    if name.lower().endswith(".zip"):
        home = claude_home(folder)
        return not name.startswith("._") and not (home and "claude" in os.path.basename(home))
    return name == COMPACTION_FILE or (name.endswith(META_SUFFIX) and name.startswith("agent-"))
