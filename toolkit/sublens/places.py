"""Where sublens keeps its own files."""

import os
from collections.abc import Iterable
from pathlib import Path

from platformdirs import user_config_path, user_data_path
from xxhash import xxh3_64_hexdigest

_PACKAGE = Path(__file__).parent


def data_folder() -> Path:
    return user_data_path("sublens", appauthor=False)


def config_folder() -> Path:
    chosen = os.environ.get("SUBLENS_CONFIG_DIR")
    return Path(chosen).expanduser() if chosen else user_config_path("sublens", appauthor=False)


def database(db: str | os.PathLike[str] | None, *, sample: bool = False) -> Path:
    """The file asked for, else the sample's own, else SUBLENS_DB, else the user's archive."""
    if db is None and not sample:
        db = os.environ.get("SUBLENS_DB") or None
    chosen = os.path.expanduser(db) if db else data_folder() / ("sample.duckdb" if sample else "archive.duckdb")
    return Path(os.path.realpath(chosen))


def shipped(name: str) -> Path:
    """A top-level folder of the repository. The wheel carries it inside the package."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parents[1] / name


def sample_folder() -> Path:
    return shipped("sample_data") / "claude"


def look_database(paths: Iterable[str]) -> Path:
    """A database for a look at some paths, apart from the user's archive."""
    real = sorted(os.path.realpath(os.path.expanduser(path)) for path in paths)
    return database(data_folder() / "looks" / f"look-{_short_hash(real)}.duckdb")


def notebook_folder(db: Path) -> Path:
    """Each database has notebooks of its own, so that their outputs never pass for another's."""
    is_ours = db.is_relative_to(os.path.realpath(data_folder()))
    return data_folder() / "notebooks" / (db.stem if is_ours else f"{db.stem}-{_short_hash(db)}")


def _short_hash(value: object) -> str:
    return xxh3_64_hexdigest(ascii(value).encode())[:8]
