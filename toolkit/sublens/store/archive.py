"""One update of the archive: rows go in, copies merge, and everything derived is rebuilt."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sublens.settings import Settings, read_settings
from sublens.store.connection import Connection, exists, format_version, in_parallel, reading, scratch_folder, writing
from sublens.store.derive import code_digest, derive, settings_digest
from sublens.store.facts import FACTS, merged_rows, not_forgotten
from sublens.store.migrations import create_archive, migrate
from sublens.store.tables import encode_rows, read_rows
from sublens.transcripts.rows import PARSER_VERSION, Row

# Rows go into DuckDB while parsing goes on, in pieces of about this size.
_PIECE_BYTES = 6 * 1024 * 1024


class Archive:
    def __init__(self, connection: Connection, scratch: Path, settings: Settings, *, is_new: bool = False) -> None:
        self.connection = connection
        self.scratch = scratch
        self.settings = settings
        self._is_new = is_new
        self._waiting: set[str] = set()
        # For each table with rows to merge, the last row that it had before them.
        self._unmerged: dict[str, int | None] = {}
        self._is_derived = False
        self._has_forgotten = bool(connection.execute("from _facts.forgotten limit 1").fetchall())

    def add_rows(self, name: str, rows: Iterable[Row]) -> None:
        if encoded := encode_rows(rows):
            self.add_encoded(name, encoded)

    def add_encoded(self, name: str, encoded: bytes | bytearray) -> None:
        with (self.scratch / f"{name}.json").open("ab") as file:
            file.write(encoded)
            size = file.tell()
        self._waiting.add(name)
        self._is_derived = False
        if size > _PIECE_BYTES and not (self._has_forgotten and FACTS[name].needed_if):
            self._insert_waiting(self.connection, name)

    def add_query(self, name: str, query: str) -> None:
        self._insert(self.connection, name, query)

    def merge(self) -> None:
        names = [name for name in FACTS if name in self._waiting or name in self._unmerged]
        if self._is_new and len(names) > 1:
            in_parallel(self.connection, self._merge_table, names)
        else:
            for name in names:
                self._merge_table(self.connection, name)

    def settle(self) -> None:
        """Makes the public tables show what was added."""
        if not self._is_derived:
            self.merge()
            derive(self.connection, self.settings, self.scratch)
            self._is_derived = True

    def _insert(self, connection: Connection, name: str, query: str) -> None:
        """Forgotten rows are left out here, since a row that is written and then deleted stays in the file."""
        condition = not_forgotten(name) if self._has_forgotten else "true"
        if self._is_new:
            # Its commits renumber the rows, and nearly all of them are added anyway.
            self._unmerged[name] = None
        elif name not in self._unmerged:
            [(self._unmerged[name],)] = connection.execute(f"select max(rowid) from _facts.{name}").fetchall()
        connection.execute(f"insert into _facts.{name} by name from ({query}) where {condition}")
        self._is_derived = False

    def _insert_waiting(self, connection: Connection, name: str) -> None:
        path = self.scratch / f"{name}.json"
        rows = read_rows(path, FACTS[name].row)
        self._insert(connection, name, f"select *, {PARSER_VERSION} as parser_version from {rows}")
        path.unlink()
        self._waiting.remove(name)

    def _merge_table(self, connection: Connection, name: str) -> None:
        if name in self._waiting:
            self._insert_waiting(connection, name)
        key, last_merged = FACTS[name].key, self._unmerged.pop(name)
        added = f"select {key} from _facts.{name} where rowid > {last_merged}"
        is_added = "true" if last_merged is None else f"{key} in ({added})"
        repeated = f"select {key} from _facts.{name} where {is_added} group by all having count(*) > 1"
        if connection.execute(f"create or replace temp table repeated as {repeated}").fetchall() != [(0,)]:
            copies = f"_facts.{name} where {key} in (from repeated)"
            connection.execute(f"""
                create or replace temp table merged as {merged_rows(name, copies)};
                delete from {copies};
                insert into _facts.{name} by name from merged""")


@contextmanager
def updating(db: Path) -> Iterator[Archive]:
    """Creates or upgrades the archive as needed. All that happens inside is committed together or not at all."""
    settings = read_settings()
    with writing(db) as connection:
        if is_new := not exists(db):
            create_archive(connection)
        else:
            migrate(connection, format_version(connection, db))
        archive = Archive(connection, scratch_folder(db), settings, is_new=is_new)
        yield archive
        archive.settle()


def is_current(connection: Connection, settings: Settings | None) -> bool:
    """Whether the derived tables come from this sublens, and from these settings if they are given."""
    [(code, stored)] = connection.execute("select code_digest, settings_digest from _facts.archive").fetchall()
    return bool(code == code_digest() and (settings is None or stored == settings_digest(settings)))


def make_current(db: Path, settings: Settings | None = None) -> None:
    with reading(db) as connection:
        if is_current(connection, settings):
            return
    with updating(db):
        pass
