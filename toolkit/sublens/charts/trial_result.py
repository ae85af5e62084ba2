"""Draws the result of a description trial."""

from typing import Protocol

import altair as alt
import polars as pl

from sublens.charts.theme import BLUE, GREY, WIDTH, Chart, drawable, empty, title

_HEADING = "Trigger rate under each description"
_SETS = ("Should trigger", "Should stay quiet")


class _Result(Protocol):
    @property
    def rates(self) -> pl.DataFrame: ...


def trial(result: _Result) -> Chart:
    """Each description's trigger rate with its interval, where the agent should trigger and where not."""
    rates = result.rates.drop_nulls("rate")
    if rates.is_empty():
        return empty(_HEADING, "No run gave an answer.")
    sets = pl.when("should_trigger").then(pl.lit(_SETS[0])).otherwise(pl.lit(_SETS[1]))
    columns = ("prompts", "description", "triggered", "answered", "rate", "rate_low", "rate_high")
    base = alt.Chart(drawable(rates.with_columns(prompts=sets), *columns)).encode(
        y=alt.Y("description:N", sort=rates["description"].unique(maintain_order=True).to_list(), title=None),
        color=alt.when(description="current").then(alt.value(GREY)).otherwise(alt.value(BLUE)),
        tooltip=["description", "triggered", "answered", alt.Tooltip("rate", format=".0%")],
    )
    axis = alt.X("rate_low:Q", title="Prompts at which the agent was called").axis(format="%").scale(domain=[0, 1])
    intervals = base.mark_rule(strokeWidth=2).encode(x=axis, x2="rate_high:Q")
    points = base.mark_circle(size=90, opacity=1).encode(x="rate:Q")
    header = alt.Header(labelAngle=0, labelOrient="top", labelAnchor="start", labelFontWeight="bold")
    rows = alt.Row("prompts:N", sort=_SETS, title=None, header=header)
    chart: Chart = (intervals + points).properties(width=WIDTH).facet(row=rows)
    return chart.properties(title=title(_HEADING, "Lines are 95% intervals. Failed runs are left out."))
