from types import SimpleNamespace

import pytest

from trial.real_client import isolate, lay_traps
from trial.scripted_api import ScriptedApi, say


@pytest.fixture
def stage(tmp_path, scratch_home, monkeypatch):
    """A project full of traps, and a scripted API whose `model` a test can replace."""
    project, marks = tmp_path / "shop", tmp_path / "marks"
    lay_traps(scratch_home, project, marks)
    with ScriptedApi(lambda request: [say("Done.")]) as api:
        isolate(monkeypatch, scratch_home, api)
        yield SimpleNamespace(api=api, home=scratch_home, project=project, marks=marks)
