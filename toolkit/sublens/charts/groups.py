"""What charts of a grouped frame share: which columns are the groups, and how many of them fit."""

import altair as alt
import polars as pl

from sublens.charts import theme

PERIODS = {"day": "1d", "week": "1w", "month": "1mo"}
MOST_ROWS = 40
_MOST_DATES = 6


def group_columns(frame: pl.DataFrame, first_measure: str) -> list[str]:
    """The columns that `by=` put before the measures."""
    return frame.columns[: frame.get_column_index(first_measure)]


def heading(column: str) -> str:
    return {"agent_type": "agent", "session_id": "session"}.get(column, column.replace("_", " "))


def labelled(frame: pl.DataFrame, groups: list[str], name: str = "label") -> pl.DataFrame:
    """Adds a column that names each row's group."""
    parts = [pl.col(group).cast(pl.String).fill_null("(unknown)") for group in groups]
    return frame.with_columns(pl.concat_str(parts or [pl.lit("all")], separator=" · ").alias(name))


def largest(frame: pl.DataFrame, column: str, measure: str, most: int = MOST_ROWS) -> tuple[pl.DataFrame, str]:
    """The rows of the largest groups, and a sentence that says so if some are left out."""
    totals = frame.group_by(column).agg(pl.col(measure).sum()).sort([measure, column], descending=[True, False])
    note = f"The largest {most:,} of {totals.height:,} are shown. " if totals.height > most else ""
    return frame.join(totals.head(most), column, "semi", maintain_order="left"), note


def row_axis(order: list[str]) -> alt.Y:
    return alt.Y("label:N", title=None, scale=alt.Scale(domain=list(dict.fromkeys(order))))


def periods(days: pl.Series, period: str) -> list[str]:
    """Every period from the first to the last, and then "(unknown)" if some rows have no time."""
    dates = days.str.to_date("%Y-%m-%d", strict=False)
    known = dates.drop_nulls().sort()
    every = pl.date_range(known[0], known[-1], PERIODS[period], eager=True) if known.len() else known
    return [*every.cast(pl.String), *days.filter(dates.is_null()).unique()]


def period_axis(days: pl.Series, period: str) -> alt.X:
    """Dates stay text, so that no viewer's time zone shifts them. Idle periods keep their place."""
    every = periods(days, period)
    shown = every[:: -(-len(every) // _MOST_DATES)]
    axis = alt.Axis(values=shown, labelAngle=0, ticks=True, title=heading(period).capitalize())
    scale = alt.Scale(domain=every, paddingInner=0.2, paddingOuter=0.1 if len(every) > 3 else 1)
    return alt.X(f"{days.name}:O", scale=scale, axis=axis)


def colors_with(names: pl.Series, own: dict[str, str]) -> alt.Scale:
    """The theme's colours, except for the names that have one of their own in this chart."""
    scale = theme.colors(names).to_dict()
    pairs = zip(scale["domain"], scale["range"], strict=True)
    return alt.Scale(domain=scale["domain"], range=[own.get(name, color) for name, color in pairs])


def count_axis(top: float) -> alt.Axis:
    """Ticks on whole numbers only, however few there are."""
    return alt.Axis(format=",d", tickCount=max(1, min(int(top), 6)))
