"""Short-lived access to the database file. No connection outlives a call."""

import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from sublens.errors import SublensError
from sublens.store.quoting import literal

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Connection: TypeAlias = "DuckDBPyConnection"

FORMAT_VERSION = 1
LOCK_WAIT_SECONDS = 5.0
# Another sublens will finish by itself, so it is worth waiting for.
LOAD_WAIT_SECONDS = 1800.0
_MAX_THREADS = 4
# Older DuckDB clients open the file only if it is written in their format.
# With small row groups, an update rewrites less.
_STORAGE = "storage_version 'v1.4.0', row_group_size 32768"
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    # What one large query frees goes back to the system before the next one starts.
    "allocator_bulk_deallocation_flush_threshold": "32MB",
}
_FOR_WRITING = {"preserve_insertion_order": "false"}
# Past this, joins and sorts go to the scratch folder.
_SESSION = "set timezone = 'UTC'; set operator_memory_limit = '256MB'"
# File locks do not keep the threads of one process apart.
_in_use = threading.RLock()
_open_for_reading: set[Path] = set()


def exists(db: Path) -> bool:
    if os.path.isdir(db):
        raise SublensError(f"{db} is a folder. The database must be a file, such as {db / 'sublens.duckdb'}.")
    return os.path.exists(db) and db.stat().st_size > 0


def scratch_folder(db: Path) -> Path:
    return db.with_name(f"{db.name}.sublens-tmp")


@contextmanager
def reading(db: Path) -> Iterator[Connection]:
    """A read-only connection whose default database is the archive."""
    with kept_open(db), _reader().cursor() as connection:
        connection.execute("use archive")
        yield connection


@contextmanager
def kept_open(db: Path) -> Iterator[None]:
    """Readings inside see one state of the file and share its caches. A load has to wait, so keep it short."""
    import duckdb

    with _in_use:
        if db in _open_for_reading:
            yield
            return
        if not exists(db):
            raise SublensError(f"There is no database at {db} yet. Run `sublens load` first.")
        try:
            with _reader().cursor() as connection:
                _attach(connection, db, "read_only")
                format_version(connection, db)
            _open_for_reading.add(db)
            yield
        except (duckdb.IOException, duckdb.SerializationException, duckdb.FatalException) as error:
            raise SublensError(f"Cannot read {db}, which may be damaged: {first_line(error)}") from None
        finally:
            _open_for_reading.discard(db)
            _reader().execute("detach database if exists archive")


@contextmanager
def writing(db: Path, *, replace: bool = False) -> Iterator[Connection]:
    """One transaction, with `scratch_folder(db)` to work in. A failure leaves the file as it was.

    With `replace`, the archive is an empty file that takes the place of the old one, attached as `previous`.
    """
    import duckdb

    try:
        with _in_use, _turn_to_write(db) as scratch:
            is_new = replace or not exists(db)
            # A new file is built aside, so that a crash never leaves half a database.
            target = scratch / "new.duckdb" if is_new else db
            with duckdb.connect(
                config={**_SETTINGS, **_FOR_WRITING, "temp_directory": str(scratch / "spill")}
            ) as connection:
                if replace:
                    _attach(connection, db, _STORAGE, "previous")
                _attach(connection, target, _STORAGE + ", recovery_mode no_wal_writes" * is_new)
                if not is_new:
                    format_version(connection, db)
                # Neither writes a log: a new file is written at the end, and an update straight at its commit.
                connection.execute(f"set checkpoint_threshold = '{'1TB' if is_new else '1KB'}'; {_SESSION}; begin")
                yield connection
                connection.execute("commit; checkpoint archive")
            if is_new:
                Path(f"{db}.wal").unlink(missing_ok=True)
                target.replace(db)
    except (OSError, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        raise SublensError(f"Cannot write {db}, which is left whole: {first_line(error)}") from None


def in_parallel(connection: Connection, work: Callable[[Connection, str], None], names: list[str]) -> None:
    """DuckDB plans on one core, so short statements gain from threads. This commits: it is only for a new file."""
    from concurrent.futures import ThreadPoolExecutor

    def run(name: str) -> None:
        with connection.cursor() as own:
            own.execute(f"use archive; {_SESSION}; begin")
            work(own, name)
            own.execute("commit")

    connection.execute("commit")
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        list(pool.map(run, names))
    connection.execute("begin")


def format_version(connection: Connection, db: Path) -> int:
    import duckdb

    try:
        [(version,)] = connection.execute("select format_version from _facts.archive").fetchall()
    except (duckdb.CatalogException, duckdb.BinderException):
        raise SublensError(f"{db} is not a sublens database. Choose another file with --db.") from None
    if version > FORMAT_VERSION:
        raise SublensError(f"{db} was written by a newer sublens (format {version}). Upgrade sublens to open it.")
    return int(version)


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


@cache
def _reader() -> Connection:
    """Starting DuckDB costs five times as much as attaching a file, so one empty instance is kept."""
    import duckdb

    return duckdb.connect(config=_SETTINGS | {"temp_directory": ""})


def _attach(connection: Connection, db: Path, options: str, name: str = "archive") -> None:
    import duckdb

    started = waiting_since = time.monotonic()
    while True:
        try:
            connection.execute(f"attach {literal(db)} as {name} (type duckdb, {options}); use {name}")
            return
        except duckdb.Error as error:
            message = first_line(error)
            if not any(sign in message for sign in ("set lock on file", "used by another process", "already open")):
                if "not a valid DuckDB" in message or "not a DuckDB" in message:
                    raise SublensError(f"{db} is not a sublens database. Choose another file with --db.") from None
                if "file handle conflict" in message:
                    message = "this process has it open. Close your own DuckDB connection to it and try again."
                raise SublensError(f"Cannot open {db}: {message}") from None
            now = time.monotonic()
            if options == "read_only" and now - started < LOAD_WAIT_SECONDS and _is_being_loaded(db):
                waiting_since = now
            if now - waiting_since > LOCK_WAIT_SECONDS:
                holder = message.partition("held in ")[2].partition(")")[0]
                raise SublensError(
                    f"{db} is locked by another program{f', {holder})' if holder else ''}. "
                    "Close its connection to the file and try again."
                ) from None
            time.sleep(0.02)


def _is_being_loaded(db: Path) -> bool:
    from filelock import FileLock, Timeout

    if not scratch_folder(db).exists():
        return False
    try:
        with FileLock(f"{db}.lock", timeout=0, mode=0o600):
            return False
    except Timeout:
        return True


@contextmanager
def _turn_to_write(db: Path) -> Iterator[Path]:
    from filelock import FileLock, Timeout

    scratch = scratch_folder(db)
    # DuckDB creates its files with the process's mask, and they must be the owner's alone.
    mask = os.umask(0o077)
    try:
        db.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{db}.lock", timeout=LOAD_WAIT_SECONDS, mode=0o600):
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    except Timeout:
        raise SublensError(f"Another sublens has been writing {db} for half an hour. End it and try again.") from None
    finally:
        os.umask(mask)
