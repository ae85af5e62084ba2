"""Charts of cost."""

import altair as alt
import polars as pl

from sublens.analysis.cost_change import PARTS
from sublens.charts import groups, theme
from sublens.charts.breakdown import LEGEND_PAST_AMOUNTS, amounts, caveats, dimensions, stacked_bars
from sublens.display import usd
from sublens.text import printable

_MOST_ROWS = 20
_DOLLARS = alt.Axis(format="$,~f", tickCount=5)


def cost(costs: pl.DataFrame) -> theme.Chart:
    """Draws `usage.cost(by=...)`. Time runs along the bottom, a second name sets the colour, and others are summed."""
    names = dimensions(costs, "cost_usd")[:2]
    heading = f"Cost by {' and '.join(map(groups.heading, names))}" if names else "Total cost"
    if costs.is_empty():
        return theme.empty(heading)
    along, color = [*names, None, None][:2]
    bars = stacked_bars(
        costs if names else groups.labelled(costs, [], "name"), along or "name", color, "cost_usd", "US dollars"
    )
    return bars.properties(title=theme.title(heading, caveats(costs)))


def cost_change(changes: pl.DataFrame) -> theme.Chart:
    """Draws `usage.cost_change()`: the four parts of the change, for the total or for each name in `by`."""
    heading = "Why the cost changed"
    names = dimensions(changes, "before_usd")
    known = groups.labelled(changes, names, "name").filter(pl.col("cause").is_not_null())
    if known.is_empty():
        return theme.empty(heading, "No known change between the two periods.")
    columns = {f"{name}_usd": text for name, text in PARTS.items()}
    parts = theme.drawable(known, "name", *columns).rename(columns).unpivot(index="name", variable_name="part")
    if names:
        order = theme.drawable(known, "name")["name"].unique(maintain_order=True).to_list()
        order = order if len(order) <= 10 else [*order[:9], "(other)"]
        parts = parts.with_columns(pl.col("name").replace_strict(order, order, default="(other)"))
    else:
        order, parts = list(PARTS.values()), parts.with_columns(name="part")
    parts = parts.group_by("name", "part", maintain_order=True).sum()
    net = parts.group_by("name", maintain_order=True).agg(pl.col("value").sum(), end=pl.col("value").clip(0).sum())
    rows = alt.Y("name:N", scale=alt.Scale(domain=order), title=None)
    palette = alt.Scale(domain=list(PARTS.values()), range=[theme.BLUE, theme.SKY, theme.ORANGE, theme.PINK])
    bars = (
        alt.Chart(parts)
        .mark_bar()
        .encode(
            x=alt.X("value:Q", axis=_DOLLARS, title="Change in US dollars"),
            y=rows,
            color=alt.Color("part:N", scale=palette, legend=LEGEND_PAST_AMOUNTS if names else None),
            tooltip=["name:N", "part:N", alt.Tooltip("value:Q", title="US dollars", format="+$,.3f")],
        )
    )
    periods = "{since} to {until} against {before_since} to {before_until}.".format(**changes.row(0, named=True))
    subtitle = [f"{periods} Figures are net changes.", *caveats(changes)]
    return alt.layer(bars, amounts(net, rows, at="end")).properties(title=theme.title(heading, subtitle))


def cost_per_run(runs: pl.DataFrame) -> theme.Chart:
    """Draws `usage.cost_per_run()`: the median, the usual range and the dearest run, on a log scale."""
    heading = "Cost of one run"
    statistics = ["p10_usd", "median_usd", "p90_usd", "max_usd"]
    measured = groups.labelled(runs, dimensions(runs, "runs"), "name").filter(pl.col("median_usd") > 0)
    if measured.is_empty():
        return theme.empty(heading, "No run with a known cost in this selection.")
    shown = theme.drawable(measured.head(_MOST_ROWS), "name", "measured_runs", *statistics)
    # A log scale has no place for a free run.
    shown = shown.with_columns(low=pl.when(pl.col("p10_usd") > 0).then("p10_usd").otherwise("median_usd"))
    base = alt.Chart(shown).encode(
        y=alt.Y("name:N", sort=shown.sort(-pl.col("median_usd"), "name")["name"].to_list(), title=None),
        tooltip=[
            "name:N",
            alt.Tooltip("measured_runs:Q", title="runs"),
            *(alt.Tooltip(f"{name}:Q", title=name.removesuffix("_usd"), format="$,.4f") for name in statistics),
        ],
    )
    axis = alt.Axis(format="$,~f", values=[step * 10.0**power for power in range(-5, 5) for step in (1, 3)])
    x = alt.X("low:Q", scale=alt.Scale(type="log", nice=False, padding=12), axis=axis, title="US dollars, log scale")
    chart: theme.Chart = (
        base.mark_bar(color=theme.SKY, height=8, cornerRadius=4).encode(x=x, x2="p90_usd:Q")
        + base.mark_circle(color=theme.INK, size=60, opacity=1).encode(x="median_usd:Q")
        + base.mark_tick(color=theme.RED, thickness=2, size=12).encode(x="max_usd:Q")
    )
    key = "Dot: median. Bar: 10th to 90th percentile. Tick: dearest run."
    return chart.properties(title=theme.title(heading, [key, *_cut(measured)]))


def cache_use(cache: pl.DataFrame) -> theme.Chart:
    """Draws `usage.cache_use()`: the share of input tokens that were read from the cache."""
    heading = "Cache hit rate"
    known = groups.labelled(cache, dimensions(cache, "cache_hit_rate"), "name").drop_nulls("cache_hit_rate")
    if known.is_empty():
        return theme.empty(heading)
    axis = alt.Axis(format=".0%", tickCount=5, title="Share of input tokens read from the cache")
    base = alt.Chart(theme.drawable(known.head(_MOST_ROWS), "name", "cache_hit_rate", "context_tokens")).encode(
        x=alt.X("cache_hit_rate:Q", scale=alt.Scale(domain=[0, 1]), axis=axis),
        y=alt.Y("name:N", sort=None, title=None),
        tooltip=["name:N", alt.Tooltip("context_tokens:Q", title="input tokens", format=",")],
    )
    texts = base.mark_text(align="left", dx=5, fontSize=11).encode(text=alt.Text("cache_hit_rate:Q", format=".0%"))
    return alt.layer(base.mark_bar(), texts).properties(title=theme.title(heading, _cut(known)))


def what_if(repriced: pl.DataFrame) -> theme.Chart:
    """Draws `usage.what_if(model)`: the actual cost beside that of the same tokens on the other model."""
    known = groups.labelled(repriced, dimensions(repriced, "what_if_model"), "name").drop_nulls("what_if_usd")
    if known.is_empty():
        return theme.empty("Cost on another model")
    model = printable(known["what_if_model"][0])
    cases = {"cost_usd": "as it ran", "what_if_usd": f"on {model}"}
    shown = theme.drawable(known.head(_MOST_ROWS // 2), "name", *cases).rename(cases)
    pairs = shown.unpivot(index="name", variable_name="case")
    pairs = pairs.with_columns(pl.col("value").fill_null(0), text=pl.Series([usd(value) for value in pairs["value"]]))
    order = list(cases.values())
    base = alt.Chart(pairs).encode(
        x=alt.X("value:Q", axis=_DOLLARS, title="US dollars"),
        y=alt.Y("name:N", sort=None, title=None),
        yOffset=alt.YOffset("case:N", sort=order),
        tooltip=["name:N", "case:N", alt.Tooltip("text:N", title="cost")],
    )
    color = alt.Color(
        "case:N", scale=alt.Scale(domain=order, range=[theme.GREY, theme.BLUE]), legend=LEGEND_PAST_AMOUNTS
    )
    texts = base.mark_text(align="left", dx=5, fontSize=11).encode(text="text:N")
    chart = alt.layer(base.mark_bar().encode(color=color), texts)
    subtitle = ["It assumes the same tokens and says nothing about quality.", *_cut(known, _MOST_ROWS // 2)]
    heading = theme.title(f"Cost if {model} had answered", [*subtitle, *caveats(repriced)])
    return chart.properties(title=heading, height=alt.Step(13))


def _cut(rows: pl.DataFrame, shown: int = _MOST_ROWS) -> list[str]:
    return [f"The first {shown} of {rows.height:,} rows."] if rows.height > shown else []
