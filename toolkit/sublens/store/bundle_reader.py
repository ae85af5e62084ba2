"""Adds bundles to the archive. One that cannot be trusted stops the whole update."""

import shutil
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import duckdb
import msgspec

from sublens.errors import SublensError
from sublens.store.archive import Archive
from sublens.store.bundle_format import BUNDLE_VERSION, FORMAT_NAME, MANIFEST, Header, Manifest
from sublens.store.connection import first_line
from sublens.store.facts import FACTS
from sublens.store.quoting import file_literal
from sublens.store.tables import column_types
from sublens.transcripts.location import Job

MAX_UNPACKED_BYTES = 4 * 1024**3
MAX_ROWS = 200_000_000
_MAX_MANIFEST_BYTES = 1024**2
# The function at key N turns a query over a table of version N into one of version N + 1.
MIGRATIONS: dict[int, Callable[[str, str], str]] = {}
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    ValueError,
    NotImplementedError,
    RuntimeError,
    OSError,
)


def add_bundles(archive: Archive, bundles: list[Job]) -> None:
    # Files with the same columns are read together, which is far faster than one by one.
    parts: dict[tuple[str, int, bool], dict[Path, int]] = defaultdict(dict)
    for number, bundle in enumerate(bundles):
        manifest = _unpack(bundle.path, archive.scratch / str(number))
        for name, count in manifest.rows.items():
            parts[name, manifest.version, manifest.has_text][archive.scratch / str(number) / name] = count
    for name in FACTS:
        for (table, version, has_text), files in parts.items():
            if table == name and not _add(archive, name, version, has_text, files):
                raise _refusal(bundles, name, version, has_text, files)


def _unpack(path: str, folder: Path) -> Manifest:
    try:
        with zipfile.ZipFile(path) as bundle:
            manifest = _manifest(path, bundle)
            if sum(entry.file_size for entry in bundle.infolist()) > MAX_UNPACKED_BYTES:
                raise SublensError(f"{path} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB. Nothing was loaded.")
            if manifest.rows.keys() != {name for name, fact in FACTS.items() if fact.exported}:
                raise ValueError("its manifest lists the wrong tables")
            if sum(map(abs, manifest.rows.values())) > MAX_ROWS:
                raise SublensError(f"{path} has more than {MAX_ROWS:,} rows. Nothing was loaded.")
            folder.mkdir()
            for name in manifest.rows:
                with bundle.open(f"{name}.parquet") as packed, (folder / name).open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
            return manifest
    except _DAMAGE as error:
        raise SublensError(f"{path} is damaged or cannot be unpacked ({error}). Nothing was loaded.") from None


def _manifest(path: str, bundle: zipfile.ZipFile) -> Manifest:
    try:
        with bundle.open(MANIFEST) as file:
            content = file.read(_MAX_MANIFEST_BYTES)
        header = msgspec.json.decode(content, type=Header)
    except (KeyError, msgspec.DecodeError):
        header = None
    if header is None or header.format != FORMAT_NAME or header.version < 1:
        raise SublensError(f"{path} is not a sublens bundle. Nothing was loaded.")
    if header.version > BUNDLE_VERSION:
        raise SublensError(
            f"{path} is from a newer sublens (bundle format {header.version}). Upgrade sublens to load it."
        )
    return msgspec.json.decode(content, type=Manifest)


def _query(name: str, version: int, has_text: bool, files: dict[Path, int]) -> str:
    fact = FACTS[name]
    query = f"from read_parquet([{', '.join(map(file_literal, files))}], hive_partitioning = false)"
    for step in range(version, BUNDLE_VERSION):
        query = MIGRATIONS[step](name, query)
    kinds = column_types(fact.row) | {"parser_version": "integer"}
    columns = [*fact.exported.split(), *fact.text.split() * has_text, "parser_version"]
    return f"""select {", ".join(f"{column}::{kinds[column]} as {column}" for column in columns)} from ({query})"""


def _add(archive: Archive, name: str, version: int, has_text: bool, files: dict[Path, int]) -> bool:
    query = _query(name, version, has_text, files)
    try:
        if archive.connection.execute(f"select count(*) from ({query})").fetchall() != [(sum(files.values()),)]:
            return False
        archive.add_query(name, query)
    except (duckdb.Error, UnicodeDecodeError):
        return False
    return True


def _refusal(bundles: list[Job], name: str, version: int, has_text: bool, files: dict[Path, int]) -> SublensError:
    """Tries the files one at a time to find the bundle at fault."""
    for file, count in files.items():
        rows = _query(name, version, has_text, {file: count})
        query = f"select count({FACTS[name].key}), count(columns(*)) from ({rows})"
        try:
            with duckdb.connect() as connection:
                cause = "" if connection.execute(query).fetchall()[0][0] == count else "rows or keys are missing"
        except (duckdb.Error, UnicodeDecodeError) as error:
            cause = first_line(error).replace(str(file), f"{name}.parquet")
        if cause:
            return SublensError(
                f"{bundles[int(file.parent.name)].path} is damaged ({name}: {cause}). Nothing was loaded."
            )
    return SublensError(f"The bundles' {name} could not be stored; the disk may be full. Nothing was loaded.")
