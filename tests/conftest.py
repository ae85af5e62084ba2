import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

import sublens
from sublens.cli import commands


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """Keeps every test away from the real home folder and its Claude Code files."""
    return isolate(monkeypatch, tmp_path / "home")


def isolate(monkeypatch, home):
    (home / ".claude").mkdir(parents=True)
    for name in list(os.environ):
        if name.startswith(("CLAUDE", "ANTHROPIC", "XDG_", "SUBLENS_", "JUPYTER", "IPYTHON")):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    monkeypatch.setenv("TZ", "UTC")
    return home


@pytest.fixture
def claude(scratch_home):
    """The scratch Claude Code folder, which `sublens.load()` reads by default."""
    return scratch_home / ".claude"


@pytest.fixture(scope="session")
def sample_db(tmp_path_factory):
    """The sample, loaded once. Tests must not write to it."""
    folder = tmp_path_factory.mktemp("sample")
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, folder / "home")
        return sublens.load(sample=True, db=folder / "sample.duckdb").db


@pytest.fixture
def sample(sample_db):
    return sublens.open(sample_db).where(timezone="UTC")


@pytest.fixture(scope="session")
def truth():
    """What the sample's generator planted."""
    return json.loads((Path(__file__).parents[1] / "sample_data" / "truth.json").read_bytes())


@pytest.fixture
def cli():
    """Runs a `sublens` command in this process. An exception that would be a traceback fails the test."""
    return lambda *arguments, **options: CliRunner().invoke(
        commands, [str(argument) for argument in arguments], catch_exceptions=False, **options
    )
