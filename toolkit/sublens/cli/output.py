"""Prints a frame so that text from transcripts stays text."""

import csv
import json
import sys
from datetime import date, time, timedelta
from decimal import Decimal
from math import isfinite
from typing import TYPE_CHECKING

import click

from sublens.display import cell_text
from sublens.text import printable, printable_json

if TYPE_CHECKING:
    from sublens.analysis.scope import Frame

# A spreadsheet runs a cell that starts with one of these.
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def print_frame(frame: "Frame", format_: str = "table") -> None:
    if format_ == "json":
        rows = (printable_json(json.dumps(_plain(row), ensure_ascii=False)) for row in frame.iter_rows(named=True))
        click.echo("[" + ",\n ".join(rows) + "]")
    elif format_ == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows([_csv_cell(value) for value in row] for row in (frame.columns, *frame.iter_rows()))
    elif frame.width:
        _print_table(frame)


def _plain(value: object) -> object:
    match value:
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list():
            return [_plain(item) for item in value]
        case float() | Decimal():
            return float(value) if isfinite(value) else None
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case bytes():
            return value.hex()
    return value


def _csv_cell(value: object) -> object:
    value = _plain(value)
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    text = "\n".join(map(printable, value.split("\n")))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _print_table(frame: "Frame") -> None:
    """Nothing is cut or wrapped, so the output suits a pager or grep. Japanese letters take two cells."""
    from rich.cells import cell_len

    columns = []
    for series in frame.iter_columns():
        cells = [printable(series.name), *(cell_text(series.name, value) for value in series.to_list())]
        width = max(map(cell_len, cells))
        cells.insert(1, "─" * width)
        padded = ((cell, " " * (width - cell_len(cell))) for cell in cells)
        columns.append([pad + cell if series.dtype.is_numeric() else cell + pad for cell, pad in padded])
    click.echo("\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True)))
