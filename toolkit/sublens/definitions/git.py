"""Reads the committed contents of files, with two git processes for a whole repository."""

import io
import os
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

_TIMEOUT_SECONDS = 30
_FILE_MODES = (b"100644", b"100755")

# The repository may be a stranger's. Its config could name a program as a file monitor, hook, pager,
# signature checker, diff or merge driver, or transport for a missing object, so each is switched off.
_OPTIONS = ("--no-pager", "--literal-pathspecs", "-c", "core.fsmonitor=", "-c", "log.follow=false")
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
_LOG = (
    "log --stdin --first-parent --diff-merges=first-parent --reverse --root --raw --no-abbrev -z --format=%ct"
    " --encoding=UTF-8 --no-renames --no-color --no-notes --no-show-signature --no-ext-diff --no-textconv"
)


class Commit(NamedTuple):
    committed_at: datetime
    content: bytes | None  # None where the commit deleted the file


def repository_root(path: Path) -> Path | None:
    """The top of the working tree that holds a file."""
    return next((parent for parent in path.parents if os.path.exists(parent / ".git")), None)


def commits(root: Path, paths: list[Path]) -> dict[Path, list[Commit]]:
    """What each file held on the checked-out branch, oldest first. Empty where git is missing or fails."""
    by_name = {os.fsencode(path.relative_to(root).as_posix()): path for path in paths}
    names = [name for name in by_name if b"\n" not in name]
    if not names or not (git := shutil.which("git")):
        return {}
    try:
        changes = _changes(_run(git, root, _LOG, [b"HEAD", b"--", *names]))
        contents = _contents(git, root, list({blob for _, _, blob in changes if blob}))
    except (OSError, subprocess.SubprocessError, ValueError, OverflowError):
        return {}
    history: dict[Path, list[Commit]] = {}
    for name, committed_at, blob in changes:
        if name in by_name:
            history.setdefault(by_name[name], []).append(Commit(committed_at, blob and contents[blob]))
    return history


def _changes(log: bytes) -> list[tuple[bytes, datetime, bytes | None]]:
    """The log holds a commit's time, then a `:mode mode blob blob status` and a name for each file."""
    changes = []
    seconds = b""
    items = iter(log.split(b"\0"))
    for item in map(bytes.strip, items):
        if item.startswith(b":"):
            _, mode, _, blob, _ = item.split()
            committed_at = datetime.fromtimestamp(int(seconds), UTC)
            changes.append((next(items), committed_at, blob if mode in _FILE_MODES else None))
        else:
            seconds = item
    return changes


def _contents(git: str, root: Path, blobs: list[bytes]) -> dict[bytes, bytes]:
    stream = io.BytesIO(_run(git, root, "cat-file --batch", blobs) if blobs else b"")
    contents = {}
    for blob in blobs:
        _, _, size = stream.readline().split()
        contents[blob] = stream.read(int(size) + 1)[:-1]
    return contents


def _run(git: str, root: Path, command: str, lines: list[bytes]) -> bytes:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return subprocess.run(
        [git, "-C", root, *_OPTIONS, "-c", f"core.hooksPath={os.devnull}", *command.split()],
        input=b"".join(line + b"\n" for line in lines),
        env=inherited | _ENVIRONMENT,
        capture_output=True,
        timeout=_TIMEOUT_SECONDS,
        check=True,
    ).stdout
