"""See how Claude Code delegates to subagents, what it costs, and which descriptions trigger it.

import sublens
usage = sublens.load()
costs = usage.where(since="30d").cost(by="agent_type")
sublens.charts.cost(costs)
"""

import os
from importlib import import_module

# Importing `typing` would be most of the time that this module takes.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from sublens import charts
    from sublens.definitions.check import check_definitions
    from sublens.display import style_notebook
    from sublens.errors import SublensError
    from sublens.usage import Usage

__all__ = ["SublensError", "Usage", "charts", "check_definitions", "load", "open", "style_notebook"]
_LAZY = {
    "SublensError": "errors",
    "Usage": "usage",
    "check_definitions": "definitions.check",
    "style_notebook": "display",
}


def load(*paths: str | os.PathLike[str], db: str | os.PathLike[str] | None = None, sample: bool = False) -> "Usage":
    """Brings the database up to date and returns its `Usage`.

    A path is a Claude Code folder, anything below one, a bundle, or a folder of those. With none, it reads
    the paths that were loaded before, or the usual places if the database is new. `db` is the database
    file (default: SUBLENS_DB, or the one in your data folder). `sample=True` loads the synthetic sample
    into a database of its own.
    """
    import sys

    from sublens import places
    from sublens.store import loader
    from sublens.store.discovery import places_to_load
    from sublens.text import printable
    from sublens.usage import Usage

    path = places.database(db, sample=sample)
    for note in loader.load(path, places_to_load(paths, sample) if paths or sample else []).notes:
        print(printable(note), file=sys.stderr)
    return Usage.of(path)


def open(db: str | os.PathLike[str] | None = None, *, sample: bool = False) -> "Usage":
    """Returns the `Usage` of a database as it is, without reading any transcript."""
    from sublens import places
    from sublens.store.archive import make_current
    from sublens.usage import Usage

    path = places.database(db, sample=sample)
    make_current(path)
    return Usage.of(path)


def __getattr__(name: str) -> object:
    if name == "charts":
        return import_module("sublens.charts")
    if name in _LAZY:
        return getattr(import_module(f"sublens.{_LAZY[name]}"), name)
    raise AttributeError(f"module 'sublens' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
