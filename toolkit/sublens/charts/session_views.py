"""One session: when each agent was at work, and who started whom."""

import altair as alt
import polars as pl

from sublens.analysis.session import LONGEST_PAUSE_MINUTES
from sublens.charts import theme
from sublens.charts.groups import colors_with
from sublens.charts.theme import Chart

_MOST_RUNS = 400
_MOST_REQUESTS = 4000
_ROW_HEIGHT = 17
_INDENT = 16
_TREE_WIDTH = 480
# The theme's grey for the main thread is also that of an unfinished run.
_MAIN_THREAD = {"(main thread)": theme.SKY}


def session_timeline(frame: pl.DataFrame) -> Chart:
    """Draws `usage.session_timeline()`: a lane for the main thread and one for each run, coloured by outcome."""
    title = "When the main thread and each agent were at work"
    if frame.is_empty():
        return theme.empty(title)
    is_run = pl.col("position") > 0
    shown = pl.concat([frame.filter(~is_run).head(_MOST_REQUESTS), frame.filter(is_run).head(_MOST_RUNS)])
    nesting = pl.lit("› ").repeat_by((pl.col("level") - 1).fill_null(0)).list.join("")
    shown = shown.with_columns(
        lane=pl.when(is_run).then(pl.format("{}  {}{}", "position", nesting, "agent_type")).otherwise("agent_type"),
        outcome=pl.col("outcome").fill_null("(main thread)"),
        task=pl.col("task_label").fill_null(""),
        run=pl.col("run_id").fill_null(""),
        started=pl.col("started_at").dt.to_string("%Y-%m-%d %H:%M:%S"),
        seconds=(pl.col("last_seen_at") - pl.col("started_at")).dt.total_seconds(),
    )
    details = ["lane", "task", "outcome", "started", "seconds", "run"]
    shown = theme.drawable(shown, *details, "start_minutes", "end_minutes")
    lanes = alt.Axis(labelAlign="left", labelPadding=170, labelLimit=165, labelFontSize=11, grid=True, domain=False)
    minutes = alt.X("start_minutes:Q", title="Minutes", axis=alt.Axis(orient="top", tickCount=8))
    # The outline keeps the shortest run visible.
    bars = alt.Chart(shown).mark_bar(height=_ROW_HEIGHT - 7, strokeWidth=1.5)
    scale = colors_with(shown["outcome"], _MAIN_THREAD)
    bars = bars.encode(
        x=minutes,
        x2="end_minutes:Q",
        y=alt.Y("lane:N", title=None, sort=None, axis=lanes),
        color=alt.Color("outcome:N", title=None, scale=scale, legend=alt.Legend(orient="top")),
        stroke=alt.Stroke("outcome:N", scale=scale, legend=None),
        tooltip=details,
    )
    subtitle = f"Pauses are cut to {LONGEST_PAUSE_MINUTES} minutes. › marks a run that another agent started."
    chart: Chart = bars.properties(
        title=theme.title(title, subtitle + _left_out(shown.height, frame.height)),
        width=theme.WIDTH,
        height=alt.Step(_ROW_HEIGHT),
    )
    return chart


def session_tree(frame: pl.DataFrame) -> Chart:
    """Draws `usage.session_tree()`: each run under the one that started it, with its task and its own cost."""
    title = "Who started whom"
    if frame.is_empty():
        return theme.empty(title, "No agent ran in this session.")
    root = pl.DataFrame({"position": 0, "level": 0, "label": "(main thread)", "outcome": "(main thread)"})
    runs = frame.head(_MOST_RUNS).with_columns(
        label=pl.concat_str(
            pl.format("{}  {}", "position", "agent_type"), "task_label", separator=": ", ignore_nulls=True
        )
    )
    nodes = pl.concat([root, runs], how="diagonal_relaxed").with_columns(
        x=pl.col("level") * _INDENT + 6,
        parent_x=pl.col("level") * _INDENT + 6 - _INDENT,
        run_id=pl.col("run_id").fill_null(""),
    )
    measures = ["turns", "cost_usd", "tree_cost_usd"]
    nodes = theme.drawable(
        nodes, "position", "parent_position", "x", "parent_x", "label", "outcome", "run_id", *measures
    )
    rows = alt.Y("position:Q", axis=None, scale=alt.Scale(domain=[runs.height + 0.5, -0.5], nice=False, zero=False))
    base = alt.Chart().encode(
        y=rows,
        tooltip=[
            alt.Tooltip("label:N", title="run"),
            alt.Tooltip("run_id:N", title="id"),
            "outcome:N",
            "turns:Q",
            alt.Tooltip("cost_usd:Q", title="own cost", format="$,.4f"),
            alt.Tooltip("tree_cost_usd:Q", title="with descendants", format="$,.4f"),
        ],
    )
    of_runs = base.transform_filter("datum.position > 0")
    branches = of_runs.mark_rule(color=theme.LIGHT_GREY).encode(x=alt.X("parent_x:Q", scale=None))
    scale = colors_with(nodes["outcome"], _MAIN_THREAD)
    outcome = alt.Color("outcome:N", title=None, scale=scale, legend=alt.Legend(orient="top"))
    placed = base.encode(x=alt.X("x:Q", scale=None))
    tree = alt.layer(
        branches.encode(y2="parent_position:Q"),
        branches.encode(x2="x:Q"),
        placed.mark_circle(size=60, opacity=1).encode(color=outcome),
        placed.mark_text(align="left", dx=9, fontSize=11, limit=_TREE_WIDTH - 70).encode(text="label:N"),
    )
    dollars = alt.X("cost_usd:Q", title="Own cost (USD)", axis=alt.Axis(orient="top", format="$~g", tickCount=3))
    costs = of_runs.mark_rule(strokeWidth=_ROW_HEIGHT - 7, color=theme.GREY).encode(x=dollars, x2=alt.datum(0))
    height = _ROW_HEIGHT * nodes.height
    panels = [tree.properties(width=_TREE_WIDTH, height=height)]
    if nodes["cost_usd"].count():
        panels.append(costs.properties(width=180, height=height))
    chart: Chart = alt.hconcat(*panels, data=nodes)
    subtitle = "The numbers are those of the timeline." + _left_out(runs.height, frame.height)
    return chart.properties(title=theme.title(title, subtitle))


def _left_out(shown: int, total: int) -> str:
    return f" The first {shown:,} of {total:,} rows are shown." if shown < total else ""
