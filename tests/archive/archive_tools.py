"""What the archive's tests share."""

import os
import subprocess
import sys

import duckdb

from builders import Transcript
from loading.scenarios import KEYS
from sublens.store.quoting import literal

SUBLENS = [sys.executable, "-c", "from sublens.cli import main; main()"]


def small_session(home, text="Fix the cart", **options):
    """One prompt, two turns, one delegation."""
    main = Transcript(home, **options)
    main.user(text)
    main.listing({"code-reviewer": "Reviews code."})
    main.delegate("code-reviewer")
    return main.save()


def column(usage, query):
    return usage.sql(query).to_series().to_list()


def tables(db):
    """Every row of the public tables, as any DuckDB client sees them. The order of a sum moves its last digits."""
    found = {}
    with duckdb.connect() as connection:
        connection.execute(f"attach {literal(db)} as stored (read_only); use stored")
        for name in (*KEYS, "load_problems", "format_drift"):
            rows = connection.sql(f"from {name}").pl().iter_rows()
            found[name] = sorted(
                (tuple(round(v, 12) if isinstance(v, float) else v for v in row) for row in rows), key=str
            )
    return found


def stored_bytes(db):
    return b"".join(path.read_bytes() for path in db.parent.glob(f"{db.name}*") if path.is_file())


def stored_text(db):
    """Every value of every table, private ones too: in the file, DuckDB may have compressed them."""
    with duckdb.connect(str(db), read_only=True) as connection:
        names = connection.execute("select schema_name || '.' || table_name from duckdb_tables()").fetchall()
        query = " union all ".join(f"select to_json(stored) from {name} stored" for (name,) in names)
        return "\n".join(row for (row,) in connection.execute(query).fetchall())


def leftovers(db):
    """Files beside the database, other than its lock."""
    return sorted({path.name for path in db.parent.iterdir()} - {db.name, f"{db.name}.lock"})


def run(*command, **options):
    arguments = [os.fspath(part) for part in command]
    return subprocess.run(arguments, capture_output=True, encoding="utf-8", timeout=120, **options)


def assert_refused(result, *words):
    """One clear line and a non-zero exit, from the `cli` fixture."""
    assert result.exit_code != 0
    [line] = result.stderr.splitlines()
    assert [word for word in map(str, words) if word not in line] == [], line
