import json
import os
import socket
import subprocess
import time
import urllib.error
import urllib.request

import psutil
import pytest

import sublens
from archive.archive_tools import SUBLENS, small_session
from sublens import lab, places


@pytest.fixture
def opened(cli, monkeypatch):
    """Runs `sublens lab` up to the point where the server would start."""

    def run(*arguments):
        started = []
        monkeypatch.setattr(lab, "run_lab", lambda folder, db, **_: started.append((folder, db)))
        result = cli("lab", *arguments)
        assert result.exit_code == 0, result.output
        return (*started[0], result.output)

    return run


def test_with_no_transcripts_it_opens_the_sample_and_says_so(opened):
    _, db, output = opened()
    assert "so this opens the synthetic sample" in output
    assert db == places.database(None, sample=True)
    assert not places.database(None).exists()


def test_a_path_stays_out_of_the_archive(opened, claude, tmp_path):
    small_session(claude)
    small_session(tmp_path / "other", "Another person's prompt")
    own_folder, own_db, _ = opened()
    other_folder, other_db, _ = opened(tmp_path / "other")
    assert own_folder != other_folder
    texts = [sublens.open(db).sql("select text from prompts").item() for db in (own_db, other_db)]
    assert texts == ["Fix the cart", "Another person's prompt"]


def test_copies_have_no_outputs_and_a_changed_one_is_kept(opened, claude):
    small_session(claude)
    folder, _, _ = opened()
    first, second, *_ = copies = sorted(folder.glob("*.ipynb"))
    assert [path.name for path in copies] == sorted(path.name for path in places.shipped("notebooks").glob("*.ipynb"))
    assert not any(cell.get("outputs") for path in copies for cell in json.loads(path.read_bytes())["cells"])

    edited = first.read_text(encoding="utf-8").replace("since=None", "since='30d'")
    first.write_text(edited, encoding="utf-8")
    second.unlink()
    *_, output = opened()
    assert first.read_text(encoding="utf-8") == edited
    assert f"Kept {first.name}" in output
    assert second.exists()


def test_outputs_from_one_database_do_not_pass_for_anothers(opened, claude, tmp_path):
    small_session(claude)
    folder, _, _ = opened("--sample", "--notebooks", tmp_path / "mine")
    path = min(folder.glob("*.ipynb"))
    notebook = json.loads(path.read_bytes())
    notebook["cells"][1]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "from the sample"}]
    path.write_text(json.dumps(notebook), encoding="utf-8")
    opened("--sample", "--notebooks", folder)
    assert b"from the sample" in path.read_bytes()
    opened("--notebooks", folder)
    assert b"from the sample" not in path.read_bytes()


def test_the_server_listens_on_loopback_and_needs_its_token(claude, tmp_path):
    small_session(claude)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    get = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    address, log = f"http://127.0.0.1:{port}/api/contents", tmp_path / "log"
    command = [*SUBLENS, "lab", "--no-browser", "--port", str(port)]
    with log.open("wb") as output, psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT) as server:
        try:
            deadline = time.monotonic() + 60
            while b"Use Control-C" not in log.read_bytes():
                assert server.poll() is None and time.monotonic() < deadline, log.read_text(encoding="utf-8")
                time.sleep(0.1)
            assert {c.laddr.ip for c in server.net_connections() if c.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
            with pytest.raises(urllib.error.HTTPError, match="403"):
                get(address)
            token = os.fsdecode(log.read_bytes()).partition("?token=")[2].split()[0]
            assert b"01-start-here.ipynb" in get(f"{address}?token={token}").read()
        finally:
            server.terminate()
