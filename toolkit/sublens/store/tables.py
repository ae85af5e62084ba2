"""Turns a row class into a table, and carries encoded rows into DuckDB."""

from collections.abc import Iterable
from datetime import datetime
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import get_args

import msgspec

from sublens.store.quoting import file_literal

_SQL_TYPES = {
    int: "bigint",
    float: "double",
    str: "text",
    bool: "boolean",
    datetime: "timestamptz",
    list[int]: "bigint[]",
    list[str]: "text[]",
}

# Python cannot show a time beyond these, and the first day of year 1 means "none" in some languages.
_SANE_TIME = 'case when epoch_us("{0}") between -6e16::bigint and 2.534e17::bigint then "{0}" end as "{0}"'


@cache
def column_types(row: type[msgspec.Struct]) -> dict[str, str]:
    return {
        name: _SQL_TYPES[next(t for t in get_args(kind) if t is not NoneType) if isinstance(kind, UnionType) else kind]
        for name, kind in row.__annotations__.items()
    }


def read_rows(path: Path, row: type[msgspec.Struct]) -> str:
    """A table expression over a file of newline-delimited JSON."""
    kinds = column_types(row)
    keys = ", ".join(
        f"'{key}': '{kind}'" for key, kind in zip(row.__struct_encode_fields__, kinds.values(), strict=True)
    )
    names = ", ".join(f'"{name}"' for name in kinds)
    options = f"format = 'newline_delimited', maximum_object_size = {max(path.stat().st_size, 2**20)}"
    values = ", ".join(
        _SANE_TIME.format(name) if kind == "timestamptz" else f'"{name}"' for name, kind in kinds.items()
    )
    return f"(select {values} from read_json({file_literal(path)}, {options}, columns = {{{keys}}}) t({names}))"


def spill_rows(path: Path, row: type[msgspec.Struct], rows: Iterable[msgspec.Struct]) -> str:
    path.write_bytes(encode_rows(rows))
    return read_rows(path, row)


def encode_rows(rows: Iterable[msgspec.Struct]) -> bytes:
    return msgspec.json.Encoder().encode_lines(rows)
