"""How values, tables and sentences look to a reader, in a terminal or a notebook."""

from datetime import datetime
from html import escape
from typing import TYPE_CHECKING

from sublens.text import printable

if TYPE_CHECKING:
    import polars as pl

_ROWS_SHOWN = 50
_LETTERS_SHOWN = 160
# Without these classes, Jupyter reads the text between two dollar signs as a formula.
_PLAIN = 'class="tex2jax_ignore mathjax_ignore"'


class Answer(str):
    """Sentences computed from the data, one to a line. A notebook shows them as a callout."""

    def _repr_html_(self) -> str:
        first, *rest = [escape(printable(line)) for line in self.splitlines()] or [""]
        details = "".join(f'<div style="margin-top:.35em">{line}</div>' for line in rest)
        style = "border-left:4px solid #0072b2;padding:.5em .9em;max-width:60em;line-height:1.45"
        return (
            f'<div {_PLAIN} style="{style}"><div style="font-size:1.15em;font-weight:600">{first}</div>{details}</div>'
        )

    def __repr__(self) -> str:
        return "\n".join(map(printable, self.splitlines()))


def usd(amount: float | None) -> str:
    """Dollars, with enough digits that a small amount is not shown as nothing."""
    if amount is None:
        return "unknown"
    return f"{'-' if amount < 0 else ''}${abs(amount):,.{4 if 0 < abs(amount) < 0.01 else 2}f}"


def cell_text(column: str, value: object) -> str:
    """A column's name gives its unit: `_usd` is dollars, and `share`, `rate` and their bounds are percentages."""
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).lower()
        case float() if "_usd" in column:
            return f"{value:,.{5 if 0 < abs(value) < 0.001 else 3}f}"
        case float() if not {"share", "rate"}.isdisjoint(column.split("_")):
            return f"{value:.1%}"
        case float():
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
        case int() if not column.endswith(("_id", "year")):
            return f"{value:,}"
        case datetime():
            return value.strftime("%Y-%m-%d %H:%M:%S")
        case list():
            return ", ".join(cell_text(column, item) for item in value)
    return printable(str(value))


def table_html(frame: "pl.DataFrame") -> str:
    if frame.is_empty():
        return f"<p {_PLAIN}><em>No rows.</em></p>"
    sides = ["right" if kind.is_numeric() else "left" for kind in frame.dtypes]

    def row(tag: str, texts: list[str]) -> str:
        cut = (text if len(text) <= _LETTERS_SHOWN else text[:_LETTERS_SHOWN] + "…" for text in texts)
        cells = (
            f'<{tag} style="text-align:{side};{"white-space:nowrap" if len(text) < 40 else "min-width:22em"}">'
            f"{escape(text)}</{tag}>"
            for side, text in zip(sides, cut, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    shown = frame.head(_ROWS_SHOWN).iter_rows(named=True)
    body = "".join(row("td", [cell_text(*pair) for pair in values.items()]) for values in shown)
    more = f"<p><em>First {_ROWS_SHOWN} of {frame.height:,} rows.</em></p>" if frame.height > _ROWS_SHOWN else ""
    return f"<div {_PLAIN}><table><thead>{row('th', frame.columns)}</thead><tbody>{body}</tbody></table>{more}</div>"


def style_notebook() -> None:
    """Makes this notebook show polars frames as readable tables, with units and whole names."""
    import polars as pl
    from IPython.core.getipython import get_ipython

    if (shell := get_ipython()) and shell.display_formatter:
        shell.display_formatter.formatters["text/html"].for_type(pl.DataFrame, table_html)
