"""Values as SQL literals, for the statements that take no parameters (ATTACH, COPY, views)."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path


def literal(value: str | Path | datetime) -> str:
    if isinstance(value, datetime):
        return f"make_timestamptz({round(value.timestamp() * 1e6)})"
    return "'" + str(value).replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def literals(values: Iterable[str | Path]) -> str:
    return ", ".join(map(literal, values))


def file_literal(path: Path) -> str:
    """DuckDB's readers take brackets and stars in a path for a pattern."""
    from glob import escape

    return literal(escape(str(path)))
