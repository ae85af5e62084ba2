"""Runs a query and hands back a finished frame."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from sublens.errors import SublensError
from sublens.store.connection import first_line, reading
from sublens.store.quoting import literal

if TYPE_CHECKING:
    import polars as pl
    from duckdb import DuckDBPyRelation


def query_frame(
    db: Path, query: str, parameters: Mapping[str, object], timezone: str, filters: Mapping[str, str]
) -> "pl.DataFrame":
    """`filters` gives a condition for some tables; the query then sees only their rows that meet it."""
    import duckdb
    import polars as pl

    views = "".join(
        f"create temp view {name} as from archive.main.{name} where {condition};" for name, condition in filters.items()
    )
    with reading(db) as connection:
        try:
            connection.execute(f"set timezone = {literal(timezone)}; {views}")
            relation = connection.sql(query, params=dict(parameters) or None)
            return pl.DataFrame() if relation is None else _frame(relation)
        except (duckdb.Error, pl.exceptions.PolarsError) as error:
            if isinstance(error, duckdb.IOException) and str(db) in str(error):
                raise
            hints = [line for line in str(error).splitlines() if line.startswith(("Did you mean", "Candidate bind"))]
            raise SublensError(" ".join([first_line(error), *hints])) from None


def _frame(relation: "DuckDBPyRelation") -> "pl.DataFrame":
    """Integer sums would arrive as decimals, which charts cannot use, and polars has no interval type."""
    import polars as pl

    conversions = {"HUGEINT": "#{}::bigint", "INTERVAL": "epoch_us(#{})"}
    kinds, names = [str(kind) for kind in relation.types], relation.columns
    if len(set(names)) < len(names):
        names = [f"{name}_{index}" if name in names[:index] else name for index, name in enumerate(names)]
    elif conversions.keys().isdisjoint(kinds):
        return pl.DataFrame(relation)
    columns = (f"{conversions.get(kind, '#{}').format(place)} as c{place}" for place, kind in enumerate(kinds, 1))
    frame = pl.DataFrame(relation.project(", ".join(columns)))
    frame.columns = names
    return frame.cast({name: pl.Duration("us") for name, kind in zip(names, kinds, strict=True) if kind == "INTERVAL"})
