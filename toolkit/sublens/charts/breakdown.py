"""Bars for any breakdown: along time if it has a day, week or month, and otherwise one row for each name."""

import altair as alt
import polars as pl

from sublens.charts import theme
from sublens.charts.groups import PERIODS, colors_with, group_columns, heading, period_axis, periods
from sublens.display import usd

LEGEND_PAST_AMOUNTS = alt.Legend(title=None, offset=56)
_MOST_ROWS, _MOST_COLORS, _MOST_MARKS = 25, 8, 5000


def dimensions(frame: pl.DataFrame, first_measure: str) -> list[str]:
    """The columns that the frame is grouped by, time first."""
    return sorted(group_columns(frame, first_measure), key=lambda name: name not in PERIODS)


def _largest(frame: pl.DataFrame, column: str, count: int) -> pl.DataFrame:
    """Renames all but the names with the largest `value` to "(other)"."""
    ranked = _ranked(frame, column)
    if len(ranked) <= count:
        return frame
    return frame.with_columns(
        pl.when(pl.col(column).is_in(ranked[: count - 1])).then(column).otherwise(pl.lit("(other)")).alias(column)
    )


def stacked_bars(
    frame: pl.DataFrame, along: str, color: str | None, measure: str, unit: str, *, as_shares: bool = False
) -> theme.Chart:
    """Sums `measure` for each value of `along` and `color`. A sum with nothing known in it is labelled unknown."""
    cells = frame.select(name=pl.col(along).cast(pl.String), part=pl.col(color or along).cast(pl.String), value=measure)
    cells = theme.drawable(cells, *cells.columns)
    is_time = along in PERIODS
    if is_time:
        cells = cells.filter(pl.col("name").rank("dense", descending=True) <= _MOST_MARKS)
    else:
        cells = _largest(cells, "name", _MOST_ROWS)
    if color:
        cells = _largest(cells, "part", min(_MOST_COLORS, _MOST_MARKS // cells["name"].n_unique()))
    else:
        cells = cells.with_columns(part=pl.lit("all") if is_time else "name")
    cells = _summed(cells, "name", "part")
    parts = _ranked(cells, "part")
    cells = cells.with_columns(
        share=(pl.col("value") / pl.col("value").sum().over("name")).fill_nan(None),
        place=pl.col("part").replace_strict(parts, range(len(parts))),
    )
    tooltip = [alt.Tooltip("name:N", title=heading(along))]
    if not as_shares:
        tooltip.append(alt.Tooltip("value:Q", title=unit, format="$,.3f"))
    if color:
        tooltip += [alt.Tooltip("part:N", title=heading(color)), alt.Tooltip("share:Q", format=".1%")]
    bars: alt.Chart = alt.Chart(cells).mark_bar().encode(order="place:Q", tooltip=tooltip)
    if color or (not is_time and along in ("agent_type", "model", "family", "outcome", "trigger", "thread")):
        legend = alt.Legend(title=None) if is_time or as_shares else LEGEND_PAST_AMOUNTS
        palette = colors_with(pl.Series(parts), {"subagents": theme.BLUE})
        bars = bars.encode(color=alt.Color("part:N", scale=palette, legend=legend if color else None))
    field = "share:Q" if as_shares else "value:Q"
    axis = alt.Axis(format=".0%" if as_shares else "$,~f", tickCount=5, title=f"Share of {unit}" if as_shares else unit)
    scale = alt.Scale(domain=[0, 1]) if as_shares else alt.Scale()
    if is_time:
        bars = bars.encode(x=period_axis(cells["name"], along), y=alt.Y(field, axis=axis, scale=scale))
        return bars.properties(width=min(theme.WIDTH, 80 * len(periods(cells["name"], along)) + 80))
    rows = alt.Y("name:N", scale=alt.Scale(domain=_ranked(cells, "name")), title=None)
    bars = bars.encode(x=alt.X(field, axis=axis, scale=scale), y=rows)
    return bars if as_shares else alt.layer(bars, amounts(_summed(cells, "name"), rows))


def amounts(rows: pl.DataFrame, y: alt.Y, at: str = "value") -> alt.Chart:
    """Writes each row's `value` in dollars to the right of its bar, which ends `at`."""
    texts = rows.select("name", end=pl.col(at).fill_null(0), text=pl.Series([usd(value) for value in rows["value"]]))
    chart: alt.Chart = alt.Chart(texts).mark_text(align="left", dx=5, fontSize=11).encode(x="end:Q", y=y, text="text:N")
    return chart


def caveats(frame: pl.DataFrame) -> list[str]:
    """Lines for a subtitle, on what the costs in the frame leave out."""
    lines = []
    if "unpriced_turns" in frame and frame["unpriced_turns"].sum():
        lines.append("Turns with no known price are left out of the cost.")
    if "unfinalised_turns" in frame and frame["unfinalised_turns"].sum():
        lines.append("Costs are lower bounds, as some turns have no final output count.")
    return lines


def _summed(cells: pl.DataFrame, *keys: str) -> pl.DataFrame:
    return cells.group_by(keys).agg(pl.when(pl.col("value").count() > 0).then(pl.col("value").sum())).sort(keys)


def _ranked(cells: pl.DataFrame, column: str) -> list[str]:
    order = [pl.col(column) == "(other)", -pl.col("value").round_sig_figs(9), pl.col(column)]
    return _summed(cells, column).sort(order, nulls_last=True)[column].to_list()
