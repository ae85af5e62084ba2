import pytest

from loading.scenarios import load_scenarios


@pytest.fixture(scope="module")
def loaded(request, tmp_path_factory):
    return load_scenarios(request.module, tmp_path_factory.mktemp("scenarios"))


@pytest.fixture
def db(tmp_path):
    """A database's path, alone in its folder."""
    (tmp_path / "data").mkdir()
    return tmp_path / "data" / "archive.duckdb"


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """Writes one of the user's settings files."""
    folder = tmp_path / "config"
    folder.mkdir()
    monkeypatch.setenv("SUBLENS_CONFIG_DIR", str(folder))
    return lambda content, name="settings.toml": (folder / name).write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )


@pytest.fixture
def in_small_pieces(monkeypatch):
    """Makes tiny files take the paths of huge ones: many blocks, several jobs, and resuming after an append."""
    monkeypatch.setattr("sublens.transcripts.lines.BLOCK_BYTES", 300)
    monkeypatch.setattr("sublens.transcripts.batch.RESUMABLE_BYTES", 1)
    monkeypatch.setattr("sublens.transcripts.batch.JOB_BYTES", 1000)
