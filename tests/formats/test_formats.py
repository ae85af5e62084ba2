"""Files of every released format open whole, here and in an older DuckDB."""

import gzip
import json
import os
import sys

import duckdb
import pytest

import sublens
from archive.archive_tools import run, small_session
from formats.store import FOLDER, as_json
from sublens.store import bundle_reader, connection, derive, migrations
from sublens.store.bundle_format import BUNDLE_VERSION
from sublens.store.connection import FORMAT_VERSION

OLD_DUCKDB = os.environ.get("SUBLENS_TEST_OLD_DUCKDB")
READ_ALL = """
import duckdb, json, sys
connection = duckdb.connect(sys.argv[1], read_only=True, config={"autoinstall_known_extensions": False})
names = connection.execute("select table_schema || '.' || table_name from information_schema.tables").fetchall()
rows = {name: len(connection.execute(f"select columns(*)::text from {name}").fetchall()) for (name,) in names}
print(json.dumps([duckdb.__version__, rows, connection.execute("select sum(cost_usd) from turns").fetchall()[0][0]]))
"""


def stored_database(version, tmp_path):
    db = tmp_path / "stored.duckdb"
    db.write_bytes(gzip.decompress((FOLDER / f"database-{version}" / "archive.gz").read_bytes()))
    return db


def assert_whole(usage, folder):
    """Later versions may add columns, and may know other prices."""
    found = as_json(usage)
    for table, rows in json.loads((FOLDER / folder / "rows.json").read_bytes()).items():
        kept = [name for name in rows[0] if not name.endswith("_usd") and name != "member"]
        assert [[row[name] for name in kept] for row in found[table]] == [[row[name] for name in kept] for row in rows]


def stored_version(db):
    with duckdb.connect(db, read_only=True) as stored:
        return stored.execute("select format_version from _facts.archive").fetchall()[0][0]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_database_opens_whole_and_takes_new_work(version, claude, tmp_path):
    db = stored_database(version, tmp_path)
    assert_whole(sublens.open(db), f"database-{version}")
    small_session(claude, session_id="later")
    assert sublens.load(claude, db=db).sql("select count(*) from sessions").item() == 2
    assert stored_version(db) == FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, BUNDLE_VERSION + 1))
def test_a_stored_bundle_loads_whole(version):
    assert_whole(sublens.load(FOLDER / f"bundle-{version}" / "bundle.zip"), f"bundle-{version}")


@pytest.fixture
def two_formats_on(monkeypatch):
    for module in (connection, derive, migrations):
        monkeypatch.setattr(module, "FORMAT_VERSION", FORMAT_VERSION + 2)
    monkeypatch.setitem(migrations.MIGRATIONS, FORMAT_VERSION, "create table _facts.added as select 1 as step")
    derive.code_digest.cache_clear()
    yield
    derive.code_digest.cache_clear()


def test_migrations_run_in_order_and_once(two_formats_on, tmp_path, monkeypatch):
    monkeypatch.setitem(migrations.MIGRATIONS, FORMAT_VERSION + 1, "insert into _facts.added values (2)")
    db = stored_database(FORMAT_VERSION, tmp_path)
    sublens.open(db)
    usage = sublens.open(db)
    assert usage.sql("from _facts.added order by step")["step"].to_list() == [1, 2]
    assert stored_version(db) == FORMAT_VERSION + 2
    assert_whole(usage, f"database-{FORMAT_VERSION}")


def test_a_migration_that_fails_undoes_those_before_it(two_formats_on, tmp_path, monkeypatch):
    monkeypatch.setitem(migrations.MIGRATIONS, FORMAT_VERSION + 1, "delete from _facts.turns; from nowhere")
    db = stored_database(FORMAT_VERSION, tmp_path)
    content = db.read_bytes()
    with pytest.raises(duckdb.CatalogException):
        sublens.open(db)
    assert db.read_bytes() == content


def test_rows_merge_after_a_migration_has_added_a_column(two_formats_on, claude, tmp_path, monkeypatch):
    """An added column stands last in its table, wherever its row class has it."""
    moved = "alter table _facts.sessions drop entrypoint; alter table _facts.sessions add entrypoint text"
    monkeypatch.setitem(migrations.MIGRATIONS, FORMAT_VERSION + 1, moved)
    small_session(claude, session_id="later")
    usage = sublens.load(claude, db=stored_database(FORMAT_VERSION, tmp_path))
    assert usage.sql("select entrypoint, project from sessions where session_id = 'later'").row(0) == ("cli", "shop")


def test_an_older_bundle_passes_through_its_migration(monkeypatch):
    def double_output(table, query):
        return f"select * replace (output_tokens * 2 as output_tokens) from ({query})" if table == "turns" else query

    monkeypatch.setattr(bundle_reader, "BUNDLE_VERSION", BUNDLE_VERSION + 1)
    monkeypatch.setitem(bundle_reader.MIGRATIONS, BUNDLE_VERSION, double_output)
    usage = sublens.load(FOLDER / f"bundle-{BUNDLE_VERSION}" / "bundle.zip")
    assert usage.sql("select distinct output_tokens from turns").item() == 20


@pytest.mark.skipif(not OLD_DUCKDB, reason="set SUBLENS_TEST_OLD_DUCKDB to a folder that has duckdb 1.4")
def test_duckdb_1_4_selects_from_every_table_and_view(sample):
    done = run(sys.executable, "-c", READ_ALL, sample.db, env={"PYTHONPATH": OLD_DUCKDB})
    assert done.stderr == ""
    version, rows, cost = json.loads(done.stdout)
    assert version.startswith("1.4.")
    assert {f"main.{table}" for table in sample.tables()["table"]} < rows.keys()
    assert rows == {name: sample.sql(f"select count(*) from {name}").item() for name in rows}
    assert cost == pytest.approx(sample.cost()["cost_usd"].item())
