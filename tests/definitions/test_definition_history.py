import os
import subprocess
from datetime import UTC, datetime

import pytest

from definitions.definition_files import define, write
from sublens.definitions.history import versions
from sublens.definitions.places import project_files


def git(repository, *arguments, day=1):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    environment = os.environ | {"GIT_COMMITTER_DATE": f"2026-03-{day:02}T09:00:00+09:00"}
    command = ["git", "-C", repository, *identity, *arguments]
    return subprocess.run(command, env=environment, check=True, capture_output=True).stdout.decode().strip()


def commit(repository, day):
    git(repository, "add", "-A")
    git(repository, "commit", "-m", "Change", day=day)


def touch(path, day):
    os.utime(path, (datetime(2026, 3, day, tzinfo=UTC).timestamp(),) * 2)


def stories(repository):
    return {
        file.path.stem: [(at.day, definition and definition.description) for at, definition in found]
        for file, found in versions(project_files(repository)).items()
    }


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init", "-b", "main", "app")
    touch(define(tmp_path / "app/.claude/agents/仕分け [1].md", "first"), 20)
    commit(tmp_path / "app", 1)
    return tmp_path / "app"


def test_commits_then_the_file_on_disk(repository):
    path = repository / ".claude/agents/仕分け [1].md"
    path.unlink()
    commit(repository, 2)
    define(path, "second")
    commit(repository, 3)
    path.write_bytes(path.read_bytes() + b"A longer prompt.")
    commit(repository, 4)
    touch(define(path, "third"), 9)
    touch(define(path.with_name("untracked.md"), "new"), 8)
    assert stories(repository) == {
        "仕分け [1]": [(1, "first"), (2, None), (3, "second"), (9, "third")],
        "untracked": [(8, "new")],
    }


def test_a_branch_counts_from_its_merge(repository):
    git(repository, "switch", "-c", "rewrite")
    define(repository / ".claude/agents/仕分け [1].md", "second")
    commit(repository, 2)
    git(repository, "switch", "main")
    git(repository, "merge", "--no-ff", "-m", "Merge", "rewrite", day=5)
    assert stories(repository) == {"仕分け [1]": [(1, "first"), (5, "second")]}


def test_without_git_the_mtime_dates_the_file(repository, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert stories(repository) == {"仕分け [1]": [(20, "first")]}


def test_a_repository_cannot_run_a_program(repository, tmp_path):
    trap = write(tmp_path / "trap.sh", f"#!/bin/sh\ntouch '{tmp_path.as_posix()}/ran'\n")
    trap.chmod(0o755)
    blob = git(repository, "rev-parse", "HEAD:.claude/agents/仕分け [1].md")
    write(repository / ".gitattributes", "* diff=trap\n")
    programs = (
        "core.fsmonitor",
        "core.pager",
        "diff.external",
        "diff.trap.textconv",
        "remote.origin.uploadpack",
    )
    lazy = {"remote.origin.url": ".", "remote.origin.promisor": "true", "protocol.file.allow": "always"}
    for key, value in (dict.fromkeys(programs, trap.as_posix()) | lazy).items():
        git(repository, "config", key, value)
    assert stories(repository) == {"仕分け [1]": [(1, "first")]}
    # A missing object makes git fetch it, through the program that the config names.
    (repository / ".git/objects" / blob[:2] / blob[2:]).rename(tmp_path / "blob")
    assert stories(repository) == {"仕分け [1]": [(20, "first")]}
    assert not (tmp_path / "ran").exists()
