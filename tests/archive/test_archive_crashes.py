"""After any crash the database opens, and the next load gives the tables of an undisturbed one."""

import os
import signal
import stat
import subprocess
import sys
import time

import psutil
import pytest

import sublens
from archive.archive_tools import SUBLENS, leftovers, run, small_session, tables

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")]

# A load with workers that stops at one point, says so, and waits for its standard input to close.
PAUSING_LOAD = """
import sys
from sublens.cli import main
from sublens.store import archive, workers

def pausing(function):
    def paused(*arguments):
        function(*arguments)
        if not has_paused:
            has_paused.append(True)
            print("paused", flush=True)
            sys.stdin.read()
    return paused

has_paused = []
workers.PARALLEL_BYTES, workers.BATCH_BYTES = 0, 1
step, can_fork = sys.argv.pop(1), sys.argv.pop(1) == "fork"
setattr(archive.Archive, step, pausing(getattr(archive.Archive, step)))
if not can_fork:
    workers.can_fork = lambda: False
main()
"""


@pytest.fixture
def expected(claude, tmp_path):
    """Adds sessions, and returns the tables that they should give."""

    def add():
        for _ in range(20):
            small_session(claude)
        return tables(sublens.load(db=tmp_path / "undisturbed.duckdb").db)

    return add


@pytest.fixture
def paused_load(db):
    started = []

    def start(step, workers="fork"):
        command = [sys.executable, "-c", PAUSING_LOAD, step, workers, "load", "--db", db]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        load = psutil.Popen(command, encoding="utf-8", start_new_session=True, **pipes)
        started.append(load)
        assert load.stdout.readline() == "paused\n"
        children = load.children(recursive=True)
        started.extend(children)
        assert children or step != "add_encoded"
        return load, children

    yield start
    for process in filter(is_alive, started):
        process.kill()


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def assert_ended(processes):
    deadline = time.monotonic() + 30
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not any(map(is_alive, processes))


def assert_recovers(db, expected):
    assert tables(sublens.load(db=db).db) == expected
    assert leftovers(db) == []


@pytest.mark.parametrize(
    ("step", "workers", "is_first"),
    [("add_encoded", "fork", True), ("settle", "fork", False), ("add_encoded", "new", False)],
)
def test_kill_9(db, expected, paused_load, step, workers, is_first):
    before = None if is_first else (expected(), sublens.load(db=db))[0]
    after = expected()
    load, children = paused_load(step, workers)
    load.kill()
    load.wait()
    assert_ended(children)
    assert leftovers(db)
    assert (tables(db) if db.exists() else None) == before
    assert_recovers(db, after)


def test_ctrl_c(db, expected, paused_load):
    before = expected()
    sublens.load(db=db)
    after = expected()
    load, children = paused_load("add_encoded")
    os.killpg(load.pid, signal.SIGINT)
    assert load.wait(60) != 0
    assert_ended(children)
    assert load.stderr.read().strip() == "Aborted!"
    assert leftovers(db) == []
    assert tables(db) == before
    assert_recovers(db, after)


DYING_IN_MID_RESULT = """
import multiprocessing.connection, os
from sublens.cli import main
from sublens.store import workers

def parse_and_die(jobs, keeps_text):
    def send_half(connection, content):
        os.write(connection.fileno(), len(content).to_bytes(4) + bytes(content[:10]))
        os.kill(os.getpid(), 9)
    multiprocessing.connection.Connection._send_bytes = send_half

workers.PARALLEL_BYTES, workers.BATCH_BYTES, workers.parse_batch = 0, 1, parse_and_die
workers.can_fork = lambda: {}
main()
"""


@pytest.mark.parametrize("can_fork", [True, False])
def test_a_worker_that_dies_while_it_sends_a_result(db, expected, can_fork):
    after = expected()
    load = run(sys.executable, "-c", DYING_IN_MID_RESULT.format(can_fork), "load", "--db", db)
    assert (load.returncode, "A worker process died" in load.stderr) == (1, True), load.stderr
    assert_recovers(db, after)


def test_a_dead_worker(db, expected, paused_load):
    after = expected()
    load, children = paused_load("add_encoded")
    children[0].kill()
    assert_ended(children)
    _, errors = load.communicate(timeout=60)
    assert load.returncode != 0
    assert ["worker process died" in line for line in errors.splitlines()] == [True]
    assert leftovers(db) == []
    assert_recovers(db, after)


@pytest.mark.parametrize(("room", "is_first"), [(2_000, True), (100_000, True), (20_000, False), (400_000, False)])
def test_a_full_disk(db, expected, room, is_first):
    import resource

    before = None if is_first else (expected(), sublens.load(db=db))[0]
    after = expected()
    limit = resource.RLIMIT_FSIZE, (room, room)
    result = run(*SUBLENS, "load", "--db", db, preexec_fn=lambda: resource.setrlimit(*limit))
    assert result.returncode == 1
    assert [str(db) in line for line in result.stderr.splitlines()] == [True]
    # The log may have been written in full before the file ran out of room.
    assert (tables(db) if db.exists() else None) in (before, after)
    assert_recovers(db, after)


def test_everything_written_is_the_owners_alone(db, expected, paused_load):
    expected()
    mask = os.umask(0)
    try:
        load, _ = paused_load("add_encoded")
    finally:
        os.umask(mask)

    def modes():
        return {path.name: stat.S_IMODE(path.stat().st_mode) & 0o077 for path in db.parent.rglob("*")}

    during = modes()
    load.communicate(timeout=60)
    assert len(during) > 2
    assert set(during.values()) == {0}
    assert modes()[db.name] == 0


def test_a_second_load_and_a_reader_wait_for_the_first_load(claude, db, expected, paused_load):
    expected()
    notebook = sublens.load(db=db)
    after = expected()
    first, _ = paused_load("settle")
    pipes = {"stdout": subprocess.PIPE, "encoding": "utf-8"}
    second = subprocess.Popen([*SUBLENS, "load", "--db", db], **pipes)
    reader = subprocess.Popen([*SUBLENS, "sql", "select count(*) n from turns", "--format", "csv", "--db", db], **pipes)
    with pytest.raises(subprocess.TimeoutExpired):
        reader.wait(1)
    first.communicate(timeout=60)
    assert reader.communicate(timeout=60)[0] == "n\n80\n"
    second.communicate(timeout=60)
    assert (first.returncode, second.returncode) == (0, 0)
    assert notebook.sql("select count(*) from turns").item() == 80
    assert tables(db) == after
