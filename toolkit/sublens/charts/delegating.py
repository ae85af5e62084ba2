"""How often work is delegated, and to whom."""

from typing import Any

import altair as alt
import polars as pl

from sublens.charts import theme
from sublens.charts.groups import (
    PERIODS,
    colors_with,
    count_axis,
    group_columns,
    heading,
    labelled,
    largest,
    period_axis,
    periods,
    row_axis,
)
from sublens.charts.theme import Chart

_MOST_COLORS = 10
_MOST_PERIODS = 400
_FEW_PROMPTS = 10
_PAIRS = {"built-in": theme.SKY, "custom": theme.BLUE, "foreground": theme.BLUE, "background": theme.ORANGE}


def delegation_rate(frame: pl.DataFrame) -> Chart:
    """Draws `usage.delegation_rate(by=...)`: columns over time, or a bar for each group."""
    groups = group_columns(frame, "sessions")
    title = "Prompts that led to a delegation" + _by(groups)
    frame = labelled(frame.filter(pl.col("prompts") > 0), groups)
    if frame.is_empty():
        return theme.empty(title)
    is_timed = len(groups) == 1 and groups[0] in PERIODS
    shown, note = _latest(frame, groups[0]) if is_timed else largest(frame, "label", "prompts")
    shown = theme.drawable(shown, "label", "prompts", "delegating_prompts", "delegating_share", "delegations")
    share: dict[str, Any] = {"title": "Share of prompts", "axis": alt.Axis(format=".0%", tickCount=5)}
    base = alt.Chart(shown).encode(
        tooltip=[
            alt.Tooltip("label:N", title=" · ".join(map(heading, groups))),
            alt.Tooltip("delegating_share:Q", title="share of prompts", format=".1%"),
            alt.Tooltip("delegating_prompts:Q", title="prompts that delegated", format=","),
            alt.Tooltip("prompts:Q", format=","),
            alt.Tooltip("delegations:Q", format=","),
        ]
    )
    if is_timed:
        base = base.encode(x=period_axis(shown["label"], groups[0]), y=alt.Y("delegating_share:Q", **share))
        counts = base.mark_text(dy=-8, fontSize=11)
    else:
        order = shown.sort("prompts", descending=True, maintain_order=True)["label"].to_list()
        base = base.encode(x=alt.X("delegating_share:Q", **share), y=row_axis(order))
        counts = base.mark_text(align="left", dx=5, fontSize=11)
    counts = counts.transform_calculate(
        counts="format(datum.delegating_prompts, ',') + ' of ' + format(datum.prompts, ',')"
    ).encode(text="counts:N")
    has_room = not is_timed or len(periods(shown["label"], groups[0])) <= 9
    if (shown["prompts"] < _FEW_PROMPTS).any():
        note += f"A pale bar rests on fewer than {_FEW_PROMPTS} prompts."
    bars = base.mark_bar(opacity=alt.ExprRef(f"datum.prompts < {_FEW_PROMPTS} ? 0.35 : 1"))
    chart: Chart = alt.layer(bars, *([counts] if has_room else []))
    return chart.properties(title=theme.title(title, note), width=theme.WIDTH)


def delegations(frame: pl.DataFrame) -> Chart:
    """Draws `usage.delegations(by=...)`: a bar for each value of the first group, coloured by the others."""
    groups = sorted(group_columns(frame, "delegations"), key=lambda name: name not in PERIODS)
    title = "Delegations" + _by(groups)
    if not frame["delegations"].sum():
        return theme.empty(title, "No delegations in this selection.")
    is_timed = bool(groups) and groups[0] in PERIODS
    frame = labelled(labelled(frame, groups[:1]), groups[1:], "part")
    shown, note = _latest(frame, groups[0]) if is_timed else largest(frame, "label", "delegations")
    shown = theme.drawable(shown, "label", "part", "delegations")
    parts = _by_size(shown, "part")[:_MOST_COLORS]
    shown = (
        shown.with_columns(part=pl.when(pl.col("part").is_in(parts)).then("part").otherwise(pl.lit("(other)")))
        .group_by("label", "part", maintain_order=True)
        .sum()
        .with_columns(
            total=pl.col("delegations").sum().over("label"),
            rank=pl.col("part").replace_strict(parts, range(len(parts)), default=len(parts)),
        )
    )
    amount: dict[str, Any] = {"title": "Delegations", "axis": count_axis(max(shown["total"]))}
    bars = alt.Chart(shown).mark_bar().encode(order="rank:Q")
    tooltip = [alt.Tooltip("label:N", title="".join(map(heading, groups[:1])))]
    if groups[1:]:
        legend = " · ".join(map(heading, groups[1:]))
        scale = colors_with(shown.sort("rank")["part"], _PAIRS)
        bars = bars.encode(color=alt.Color("part:N", scale=scale, title=None))
        tooltip.append(alt.Tooltip("part:N", title=legend))
    bars = bars.encode(tooltip=[*tooltip, alt.Tooltip("delegations:Q", format=",")])
    if is_timed:
        layers = [bars.encode(x=period_axis(shown["label"], groups[0]), y=alt.Y("delegations:Q", **amount))]
    else:
        rows = row_axis(sorted(shown["label"]) if groups[:1] == ["depth"] else _by_size(shown, "label"))
        room_for_totals = alt.Scale(domain=[0, max(shown["total"]) * 1.08], nice=False)
        totals = alt.Chart(shown.select("label", "total").unique(maintain_order=True))
        layers = [
            bars.encode(x=alt.X("delegations:Q", scale=room_for_totals, **amount), y=rows),
            totals.mark_text(align="left", dx=5, fontSize=11).encode(
                x="total:Q", y=rows, text=alt.Text("total:Q", format=",")
            ),
        ]
    chart: Chart = alt.layer(*layers)
    return chart.properties(title=theme.title(title, note), width=theme.WIDTH)


def _by(groups: list[str]) -> str:
    return f", by {' and '.join(map(heading, groups))}" if groups else ""


def _by_size(frame: pl.DataFrame, column: str) -> list[str]:
    totals = frame.group_by(column).agg(pl.col("delegations").sum())
    return totals.sort(["delegations", column], descending=[True, False])[column].to_list()


def _latest(frame: pl.DataFrame, period: str) -> tuple[pl.DataFrame, str]:
    is_recent = pl.col(period).rank("dense", descending=True) <= _MOST_PERIODS
    note = f"The latest {_MOST_PERIODS} are shown. " if frame[period].n_unique() > _MOST_PERIODS else ""
    return frame.filter(is_recent), note
