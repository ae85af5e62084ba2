import os

import pytest


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """Keeps every test away from the real home folder and its Claude Code files."""
    home = tmp_path / "home"
    (home / ".claude").mkdir(parents=True)
    for name in list(os.environ):
        if name.startswith(("CLAUDE", "ANTHROPIC", "XDG_", "SUBLENS_", "JUPYTER", "IPYTHON")):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    monkeypatch.setenv("TZ", "UTC")
    return home
