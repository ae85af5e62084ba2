"""What happens in the runs: their length, their number at once, their tools and their context."""

import altair as alt
import polars as pl

from sublens.charts import theme
from sublens.charts.groups import count_axis, group_columns, heading, labelled, largest, row_axis
from sublens.charts.theme import Chart

_MOST_TOOLS = 12


def durations(frame: pl.DataFrame) -> Chart:
    """Draws `usage.durations(by=...)`: the median, and the range that holds eight runs in ten."""
    title = "How long runs take"
    frame = labelled(frame.filter(pl.col("runs") > 0), group_columns(frame, "runs"))
    if frame.is_empty():
        return theme.empty(title, "No run with a recorded end in this selection.")
    shown, note = largest(frame, "label", "runs")
    seconds = ["p10_seconds", "median_seconds", "p90_seconds", "max_seconds"]
    shown = theme.drawable(shown, "label", "runs", *seconds)
    base = alt.Chart(shown).encode(
        y=row_axis(shown["label"].to_list()),
        tooltip=[
            alt.Tooltip("label:N", title="group"),
            "runs:Q",
            *(alt.Tooltip(f"{name}:Q", title=heading(name), format=",.1f") for name in seconds),
        ],
    )
    ticks = alt.Axis(
        values=[1, 3, 10, 30, 60, 180, 600, 1800, 3600, 10800, 36000],
        labelExpr="datum.value < 60 ? datum.value + ' s' : "
        "datum.value < 3600 ? datum.value / 60 + ' min' : datum.value / 3600 + ' h'",
    )
    spread = base.mark_rule(color=theme.SKY, strokeWidth=4, strokeCap="round").encode(
        x=alt.X(
            "p10_seconds:Q",
            title="Duration (log scale)",
            axis=ticks,
            scale=alt.Scale(type="symlog", domain=[min(shown["p10_seconds"]) / 2, max(shown["p90_seconds"]) * 2 + 1]),
        ),
        x2="p90_seconds:Q",
    )
    chart: Chart = spread + base.mark_circle(size=80, opacity=1).encode(x="median_seconds:Q")
    subtitle = f"{note}The dot is the median; the line runs from the 10th to the 90th percentile."
    return chart.properties(title=theme.title(title, subtitle), width=theme.WIDTH)


def peaks(frame: pl.DataFrame) -> Chart:
    """Draws `usage.peaks()`: how many sessions reached each number of runs at once, and each depth."""
    title = "Peaks against the client's default limits"
    if not frame["runs"].sum():
        return theme.empty(title, "No runs in this selection.")
    groups = group_columns(frame, "runs")
    unit = f"{heading(groups[0]).capitalize()}s" if len(groups) == 1 else "Groups"
    chart: Chart = alt.hconcat(
        _peak_counts(frame, "peak_concurrency", "concurrency_limit", "Most runs at once", unit).properties(width=350),
        _peak_counts(frame, "max_depth", "depth_limit", "Deepest nesting", unit).properties(width=150),
    )
    subtitle = "A dashed line is a limit. The depth limit depends on the client version."
    return chart.properties(title=theme.title(title, subtitle))


def context_kept_out(frame: pl.DataFrame) -> Chart:
    """Draws `usage.context_kept_out(by=...)`: what the runs read against what they returned."""
    title = "Context kept out of the caller's conversation (an estimate)"
    frame = labelled(frame.filter(pl.col("measured_runs") > 0), group_columns(frame, "runs"))
    if frame.is_empty():
        return theme.empty(title, "No run with both a transcript and a report in this selection.")
    shown, note = largest(frame, "label", "read_tokens")
    tokens = ["read_tokens", "returned_tokens", "kept_out_tokens"]
    shown = theme.drawable(shown, "label", "measured_runs", *tokens)
    bars = (
        alt.Chart(shown.with_columns(read="read_tokens", returned="returned_tokens"))
        .transform_fold(["read", "returned"], as_=["kind", "tokens"])
        .mark_bar()
        .encode(
            x=alt.X("tokens:Q", title="Tokens", axis=alt.Axis(format="~s", tickCount=6)),
            y=row_axis(shown["label"].to_list()),
            yOffset="kind:N",
            color=alt.Color("kind:N", title=None, scale=alt.Scale(range=[theme.BLUE, theme.ORANGE])),
            tooltip=[
                alt.Tooltip("label:N", title="group"),
                *(alt.Tooltip(f"{name}:Q", title=heading(name), format=",.0f") for name in ["measured_runs", *tokens]),
            ],
        )
    )
    subtitle = f"{note}How much the runs' context grew, against the size of their reports."
    chart: Chart = bars.properties(title=theme.title(title, subtitle), width=theme.WIDTH, height=26 * shown.height)
    return chart


def tools(frame: pl.DataFrame) -> Chart:
    """Draws `usage.tools(by=...)`: a grid with the calls in each cell, shaded by their error rate."""
    title = "Tool calls and their error rates"
    if not frame["calls"].sum():
        return theme.empty(title, "No tool calls in this selection.")
    groups = group_columns(frame, "calls")
    frame = labelled(frame, [name for name in groups if name != "tool"])
    frame = labelled(frame, [name for name in groups if name == "tool"], "tool")
    shown, row_note = largest(frame, "label", "calls")
    shown, tool_note = largest(shown, "tool", "calls", _MOST_TOOLS)
    shown = theme.drawable(shown, "label", "tool", "calls", "errors", "error_rate")
    rows, columns = (
        shown.sort(-pl.col("calls").sum().over(name), name)[name].unique(maintain_order=True).to_list()
        for name in ("label", "tool")
    )
    base = alt.Chart(shown).encode(
        x=alt.X("tool:N", title=None, sort=columns, axis=alt.Axis(orient="top", labelAngle=-30, labelLimit=130)),
        y=row_axis(rows),
        tooltip=[
            alt.Tooltip("label:N", title="caller"),
            "tool:N",
            alt.Tooltip("calls:Q", format=","),
            alt.Tooltip("errors:Q", format=","),
            alt.Tooltip("error_rate:Q", title="error rate", format=".1%"),
        ],
    )
    shade = alt.Color(
        "error_rate:Q",
        title="Error rate",
        scale=alt.Scale(domain=[0, 0.25], range=["#eef2f5", "#ef8a45"], clamp=True, interpolate="rgb"),
        legend=alt.Legend(
            gradientLength=100, values=[0, 0.1, 0.25], labelExpr="datum.value * 100 + (datum.value < 0.25 ? '%' : '%+')"
        ),
    )
    cells = base.mark_rect(stroke="white", strokeWidth=2).encode(color=shade)
    chart: Chart = cells + base.mark_text(fontSize=11).encode(text=alt.Text("calls:Q", format=","))
    subtitle = (
        f"Each number is a count of calls. {row_note and f'Rows: {row_note}'}{tool_note and f'Tools: {tool_note}'}"
    )
    return chart.properties(title=theme.title(title, subtitle), width=min(theme.WIDTH, 80 * len(columns)))


def _peak_counts(frame: pl.DataFrame, peak: str, limit: str, title: str, unit: str) -> Chart:
    counts = frame.drop_nulls(peak).group_by(peak=peak).len("count").sort("peak")
    limits = frame.select(peak=limit).drop_nulls().unique().sort("peak")
    top = max([1, *counts["peak"], *limits["peak"]])
    ticks = alt.Axis(values=list(range(1, top + 1) if top < 9 else [1, *range(5, top + 1, 5)]), grid=False, format="d")
    across = alt.X("peak:Q", title=title, axis=ticks, scale=alt.Scale(domain=[0.4, top + 0.6], nice=False, zero=False))
    base = alt.Chart(counts.with_columns(left=pl.col("peak") - 0.4, right=pl.col("peak") + 0.4)).encode(
        y=alt.Y("count:Q", title=unit, axis=count_axis(max([1, *counts["count"]]))),
        tooltip=[alt.Tooltip("peak:Q", title=title), alt.Tooltip("count:Q", title=unit)],
    )
    chart: Chart = alt.layer(
        alt.Chart(limits + 0.5).mark_rule(color=theme.RED, strokeDash=[4, 3]).encode(x=across),
        base.mark_rect().encode(x="left:Q", x2="right:Q", y2=alt.datum(0)),
        base.mark_text(dy=-7, fontSize=11).encode(x="peak:Q", text="count:Q"),
    )
    return chart.properties(height=160)
