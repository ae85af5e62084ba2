"""Charts of trigger rates: by description, over time, across a rewrite and by wording."""

import altair as alt
import polars as pl

from sublens.charts import theme
from sublens.charts.groups import MOST_ROWS, PERIODS, count_axis, group_columns, heading, labelled, largest, row_axis

_RATE_TITLE = "Chosen, of the prompts where nothing asked for it"
_RATE_TIPS = (
    alt.Tooltip("chosen:Q", format=","),
    alt.Tooltip("untold_offers:Q", title="untold prompts", format=","),
    alt.Tooltip("rate:Q", format=".1%"),
    alt.Tooltip("rate_low:Q", title="at least", format=".1%"),
    alt.Tooltip("rate_high:Q", title="at most", format=".1%"),
)
_RATE_COLUMNS = ("chosen", "untold_offers", "rate", "rate_low", "rate_high")
_MOST_LINES = 8


def scorecard(frame: pl.DataFrame) -> theme.Chart:
    """Each description's calls, told and chosen, beside its trigger rate and verdict."""
    title = "Which descriptions trigger delegation"
    if frame.is_empty():
        return theme.empty(title, "No agent was on offer or called in this selection.")
    rows = labelled(frame, group_columns(frame, "version"))
    suffix = pl.col("version").replace("unknown", "text unknown")
    label = pl.when(version="current").then("label").otherwise(pl.format("{} ({})", "label", suffix))
    rows = _with_distinct_labels(rows.head(MOST_ROWS).with_columns(label=label))
    rows = theme.drawable(rows, "label", "verdict", "offers", "told", *_RATE_COLUMNS)
    y = row_axis(rows["label"].to_list())
    tips: list[str | alt.Tooltip] = [
        alt.Tooltip("label:N", title="agent"),
        "verdict:N",
        "offers:Q",
        "told:Q",
        *_RATE_TIPS,
    ]
    top = max(rows.select(pl.col("told") + pl.col("chosen")).to_series())
    calls = (
        alt.Chart(rows, width=150)
        .transform_fold(["chosen", "told"], as_=["trigger", "prompts"])
        .mark_bar(size=13)
        .encode(
            x=alt.X("prompts:Q", title="Prompts with a call", axis=count_axis(min(top, 3))).scale(domainMin=0),
            y=y,
            color=alt.Color("trigger:N", scale=theme.colors(["chosen", "told"])).legend(title=None, orient="top"),
            order="trigger:N",
            tooltip=tips,
        )
    )
    base = alt.Chart(rows).encode(y=y.axis(None), tooltip=tips)
    rates = _rate_marks(base, rows, 210, "verdict", "Trigger rate")
    left_out = f" The {MOST_ROWS} busiest of {frame.height} rows are shown." if frame.height > MOST_ROWS else ""
    subtitle = f"The rate counts only prompts where nothing asked for the agent. Lines are 95% intervals.{left_out}"
    return alt.hconcat(calls, rates, spacing=24, title=theme.title(title, subtitle))


def trigger_rate(frame: pl.DataFrame) -> theme.Chart:
    """Trigger rates over time, with a line for each description; as rows if the frame is not split by time."""
    title = "Trigger rate of each description"
    if frame.is_empty():
        return theme.empty(title, "No prompt here has a known offer at which nothing asked for the agent.")
    groups = group_columns(frame, "description_id")
    period = next((name for name in groups if name in PERIODS), None)
    rows = labelled(frame, [name for name in groups if name != period])
    since = pl.format("{}, from {}", "label", pl.col("first_offered_at").dt.date())
    is_rewritten = pl.col("description_id").n_unique().over("agent_type") > 1
    rows = rows.with_columns(label=pl.when(is_rewritten).then(since).otherwise("label"))
    rows, note = largest(rows, "label", "chosen", _MOST_LINES if period else MOST_ROWS)
    tips = [alt.Tooltip("label:N", title="description"), *_RATE_TIPS]
    if not period:
        rows = theme.drawable(_with_distinct_labels(rows), "label", *_RATE_COLUMNS)
        rows = rows.with_columns(counts=pl.format("{} of {}", "chosen", "untold_offers"))
        base = alt.Chart(rows).encode(y=row_axis(rows["label"].to_list()), tooltip=tips)
        marks = _rate_marks(base, rows, 380, "counts", _RATE_TITLE)
        return marks.properties(title=theme.title(title, f"{note}Lines are 95% intervals."))
    rows = theme.drawable(rows.tail(4000), "label", period, "description_id", *_RATE_COLUMNS)
    ticks = rows[period].unique().sort()
    dates = [
        alt.DateTime(year=day.year, month=day.month, date=day.day) for day in ticks.gather_every(len(ticks) // 9 + 1)
    ]
    base = alt.Chart(rows.with_columns(pl.col(period).cast(pl.Datetime))).encode(
        x=alt.X(f"{period}:T", title=heading(period).capitalize())
        .axis(format="%b %d", values=dates, grid=False)
        .scale(padding=16),
        color=alt.Color("label:N", scale=theme.colors(rows["label"])).legend(title=None, orient="top", columns=2),
        detail="description_id:N",
    )
    y = alt.Y("rate:Q", title="Chosen, of untold prompts").axis(format="%", tickCount=5).scale(_rate_scale(rows))
    lines = base.mark_line(point=True).encode(y=y, tooltip=[f"{period}:T", *tips])
    if rows["label"].n_unique() > 3:
        return alt.layer(lines, title=theme.title(title, note), width=theme.WIDTH)
    bands = base.mark_rule(opacity=0.6).encode(y="rate_low:Q", y2="rate_high:Q")
    return alt.layer(bands, lines, title=theme.title(title, "Vertical lines are 95% intervals."), width=theme.WIDTH)


def rewrites(frame: pl.DataFrame) -> theme.Chart:
    """Each rewrite's change in trigger rate, over all prompts and like for like."""
    return _changes(frame, "Change in trigger rate after each rewrite", "No rewrite with untold prompts on both sides.")


def upgrade_shifts(frame: pl.DataFrame) -> theme.Chart:
    """Each change in trigger rate that came with a client version and no rewrite."""
    return _changes(frame, "Change in trigger rate after a client upgrade", "No rate clearly moved with an upgrade.")


def wording(frame: pl.DataFrame) -> theme.Chart:
    """Trigger rates by wording, with the number of agents behind each."""
    title = "Trigger rate by wording"
    if frame.is_empty():
        return theme.empty(title, "No custom agent's description is known in this selection.")
    agents = pl.format("{} agent{}", "agents", pl.when(agents=1).then(pl.lit("")).otherwise(pl.lit("s")))
    rows = frame.select(*_RATE_COLUMNS, label=pl.format("{}: {}", "feature", "value"), agents=agents)
    base = alt.Chart(rows).encode(y=row_axis(rows["label"].to_list()), tooltip=["agents:N", *_RATE_TIPS])
    subtitle = "An association, not a cause: agents differ in how often their work comes up. Lines are 95% intervals."
    return _rate_marks(base, rows, 380, "agents", _RATE_TITLE).properties(title=theme.title(title, subtitle))


def _changes(frame: pl.DataFrame, title: str, reason: str) -> theme.Chart:
    frame = frame.drop_nulls("change")
    if frame.is_empty():
        return theme.empty(title, reason)
    label = pl.format("{}, {}", "agent_type", pl.col("changed_at").dt.date())
    shown = _with_distinct_labels(frame.head(MOST_ROWS // 2).with_columns(label=label))
    kinds = {"all prompts": "", "like for like": "matched_"}
    rows = pl.concat(
        shown.select(
            *("label", "verdict", "rate_before", "rate_after"),
            *((pl.col(f"{prefix}change{end}") * 100).alias(f"points{end}") for end in ("", "_low", "_high")),
            compared=pl.lit(kind),
        )
        for kind, prefix in kinds.items()
    )
    rows = theme.drawable(rows, *rows.columns)
    y = row_axis(rows["label"].unique(maintain_order=True).to_list())
    base = alt.Chart(rows).encode(
        y=y,
        yOffset=alt.YOffset("compared:N", scale=alt.Scale(domain=list(kinds), paddingOuter=0.6)),
        color=alt.Color("compared:N")
        .scale(domain=list(kinds), range=[theme.GREY, theme.BLUE])
        .legend(title=None, orient="top"),
        tooltip=[
            *("verdict:N", "compared:N"),
            *(alt.Tooltip(f"rate_{side}:Q", title=side, format=".1%") for side in ("before", "after")),
            *(alt.Tooltip(f"points{end}:Q", format="+.1f") for end in ("", "_low", "_high")),
        ],
    )
    x = alt.X("points:Q", title="Percentage points").axis(format="~f", tickCount=6).scale(zero=True, padding=12)
    subtitle = ["Lines are intervals. Like for like: the same client version, main model, project and member."]
    if frame.height > shown.height:
        subtitle.append(f"The latest {shown.height} of {frame.height} are shown.")
    return alt.layer(
        alt.Chart(pl.DataFrame({"points": [0]})).mark_rule(color=theme.INK).encode(x=x),
        base.mark_rule(strokeWidth=2).encode(x="points_low:Q", x2="points_high:Q"),
        base.mark_circle(size=70, opacity=1).encode(x=x),
        _at_right(alt.Chart(rows.filter(compared="all prompts")).encode(y=y), 380, "verdict"),
        title=theme.title(title, subtitle),
        width=380,
        height=44 * shown.height,
    )


def _rate_marks(
    base: alt.Chart, rows: pl.DataFrame, width: int, note: str, axis_title: str
) -> alt.LayerChart | alt.FacetChart:
    x = alt.X("rate:Q", title=axis_title).axis(format="%", tickCount=4).scale(_rate_scale(rows))
    return alt.layer(
        base.mark_rule(strokeWidth=2, color=theme.SKY).encode(x="rate_low:Q", x2="rate_high:Q"),
        base.mark_circle(size=60, opacity=1).encode(x=x),
        _at_right(base, width, note),
        width=width,
    )


def _rate_scale(rows: pl.DataFrame) -> alt.Scale:
    top = rows.select(pl.max_horizontal(pl.max("rate_high"), pl.max("rate"), 0.05)).item()
    return alt.Scale(domain=[0, top], nice=True)


def _at_right(base: alt.Chart, width: int, column: str) -> alt.Chart:
    note: alt.Chart = base.mark_text(align="left", dx=10, fontSize=12, limit=240).encode(
        x=alt.value(width), text=f"{column}:N"
    )
    return note


def _with_distinct_labels(rows: pl.DataFrame) -> pl.DataFrame:
    """Two texts can begin on one day, and must not share a row."""
    place = pl.int_range(1, pl.len() + 1).over("label")
    return rows.with_columns(label=pl.when(place > 1).then(pl.format("{} #{}", "label", place)).otherwise("label"))
