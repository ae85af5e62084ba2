"""The database file: sharing it, and refusing one that is not ours."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import duckdb
import pytest

import sublens
from archive.archive_tools import SUBLENS, assert_refused, column, leftovers, run, small_session, tables

COMMANDS = [["load"], ["sql", "from turns"], ["cost"]]
HOLDER = "import duckdb, sys; held = duckdb.connect(sys.argv[1], read_only={}); print(flush=True); sys.stdin.read()"


def text_file(db):
    db.write_text("My notes\n" * 2000, encoding="utf-8")


def sqlite_file(db):
    with closing(sqlite3.connect(db)) as connection:
        connection.execute("create table notes (text)")


def other_duckdb_file(db):
    with duckdb.connect(db) as connection:
        connection.execute("create table sessions as select 1 as id")


def newer_file(db):
    with duckdb.connect(sublens.load(db=db).db) as connection:
        connection.execute("update _facts.archive set format_version = format_version + 1")


def truncated_file(db):
    db.write_bytes(sublens.load(db=db).db.read_bytes()[:300_000])


def damaged_file(db):
    content = sublens.load(db=db).db.read_bytes()
    db.write_bytes(content[:12288] + bytes(byte ^ 1 for byte in content[12288:20000]) + content[20000:])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (text_file, "not a sublens database"),
        (sqlite_file, "not a sublens database"),
        (other_duckdb_file, "not a sublens database"),
        (newer_file, "newer sublens"),
        (truncated_file, "Cannot"),
        (damaged_file, "Cannot"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_untouched(claude, db, cli, make, cause):
    small_session(claude)
    make(db)
    content = db.read_bytes()
    small_session(claude)
    for command in COMMANDS:
        assert_refused(cli(*command, "--db", db), db, cause)
    assert db.read_bytes() == content
    assert leftovers(db) == []


@pytest.mark.parametrize("read_only", [True, False])
def test_another_programs_lock_gets_a_message(claude, db, cli, monkeypatch, read_only):
    small_session(claude)
    sublens.load(db=db)
    small_session(claude)
    monkeypatch.setattr("sublens.store.connection.LOCK_WAIT_SECONDS", 0.05)
    command = [sys.executable, "-c", HOLDER.format(read_only), db]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert_refused(cli("load", "--db", db), "locked by another program", "try again")
    assert column(sublens.load(db=db), "select count(*) from sessions") == [2]


def test_an_open_notebook_holds_no_lock_even_after_a_failed_query(claude, db):
    small_session(claude)
    notebook = sublens.load(db=db)
    with pytest.raises(sublens.SublensError):
        notebook.sql("from nowhere")
    with pytest.raises(sublens.SublensError, match="No session_id"):
        notebook.session_timeline("nowhere")
    small_session(claude)
    assert run(*SUBLENS, "load", "--db", db).returncode == 0
    assert column(notebook, "select count(*) from sessions") == [2]


def test_a_load_beside_a_connection_of_the_same_process_is_refused_or_safe(claude, db):
    """People call duckdb.connect in the notebook where they also load, and file locks do not see that."""
    small_session(claude)
    sublens.load(db=db)
    small_session(claude)
    with duckdb.connect(db) as own:
        try:
            sublens.load(db=db)
            sessions = 2
        except sublens.SublensError:
            sessions = 1
        own.execute("create table notes as from range(100000)")
    assert len(tables(db)["sessions"]) == sessions


def test_threads_load_and_read_together(claude, db):
    small_session(claude)
    with ThreadPoolExecutor(3) as pool:
        counts = pool.map(lambda _: column(sublens.load(db=db), "select count(*) from turns"), range(3))
    assert list(counts) == [[2]] * 3


def test_a_databases_path_may_hold_anything(claude, tmp_path):
    small_session(claude)
    db = tmp_path / "it's [a] 記録 100% {x}" / "main.db"
    assert column(sublens.load(db=db), "select count(*) from turns") == [2]
