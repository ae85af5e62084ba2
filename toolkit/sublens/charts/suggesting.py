"""Charts of the suggestions: missed delegations, the words they share, and agents that compete."""

import altair as alt
import polars as pl

from sublens.charts import theme
from sublens.charts.groups import MOST_ROWS, count_axis, labelled, largest, row_axis

_WIDTH = 400
_TAKERS = {
    "itself, once named": theme.RED,
    "main thread": theme.GREY,
    "a built-in": theme.GREEN,
    "another agent": theme.BLUE,
}


def missed(frame: pl.DataFrame) -> theme.Chart:
    """For each agent, how many prompts it may have missed, and what took the work."""
    title = "Suggested misses, and what took the work"
    if frame.is_empty():
        return theme.empty(title, "No prompt looks like a miss.")
    counts = frame.group_by("taker", label="agent_type").len("prompts")
    counts, note = largest(counts.with_columns(total=pl.sum("prompts").over("label")), "label", "prompts")
    counts = counts.with_columns(place=pl.col("taker").cast(pl.Enum(list(_TAKERS))).to_physical())
    rows = theme.drawable(counts.sort(-pl.col("total").cast(pl.Int64), "label", "place"), *counts.columns)
    subtitle = f"{note}Prompts where the agent had to be named, or that resemble its work."
    chart: theme.Chart = (
        alt.Chart(rows, title=theme.title(title, subtitle), width=_WIDTH)
        .mark_bar(size=14)
        .encode(
            x=alt.X("prompts:Q", title="Prompts", axis=count_axis(max(rows["total"]))),
            y=row_axis(rows["label"].to_list()),
            color=alt.Color("taker:N")
            .scale(domain=list(_TAKERS), range=list(_TAKERS.values()))
            .legend(title=None, orient="top"),
            order="place:Q",
            tooltip=[alt.Tooltip("label:N", title="agent"), alt.Tooltip("taker:N", title="taken by"), "prompts:Q"],
        )
    )
    return chart


def missing_words(frame: pl.DataFrame) -> theme.Chart:
    """Words that missed prompts share and the description lacks. They come from prompt text."""
    title = "Words that the description lacks"
    if frame.is_empty():
        return theme.empty(title, "The missed prompts share no word that the description lacks.")
    rows = labelled(frame, ["agent_type", "word"] if frame["agent_type"].n_unique() > 1 else ["word"])
    rows, note = largest(rows, "label", "prompts")
    rows = theme.drawable(rows, "label", "prompts", "missed_share", "other_share")
    base = alt.Chart(rows).encode(
        y=row_axis(rows["label"].to_list()),
        tooltip=[
            alt.Tooltip("label:N", title="word"),
            alt.Tooltip("prompts:Q", title="missed prompts"),
            alt.Tooltip("missed_share:Q", title="of the missed", format=".1%"),
            alt.Tooltip("other_share:Q", title="of the unrelated", format=".1%"),
        ],
    )
    x = alt.X("missed_share:Q", title="Share of prompts with the word").axis(format="%", tickCount=5)
    return alt.layer(
        base.mark_bar(size=14).encode(x=x),
        base.mark_tick(color=theme.ORANGE, thickness=3, size=18, opacity=1).encode(x="other_share:Q"),
        title=theme.title(title, f"{note}Bars: the suggested misses. Ticks: unrelated prompts."),
        width=_WIDTH,
    )


def overlap(frame: pl.DataFrame) -> theme.Chart:
    """For each pair of competing agents, how many contested prompts each one won."""
    title = "Agents that compete for the same prompts"
    if frame.is_empty():
        return theme.empty(title, "No two agents seem to compete.")
    score = pl.when(pl.col("contested_prompts") > 0).then(pl.format("{} to {}", "wins", "rival_wins"))
    pairs = frame.head(MOST_ROWS // 2).with_columns(
        label=pl.format("{} v {}", "agent_type", "rival"),
        score=score.otherwise(pl.lit("similar descriptions")),
        total=pl.col("contested_prompts").fill_null(0),
        first="wins",
        second="rival_wins",
    )
    rows = theme.drawable(pairs, "label", "score", "total", "first", "second", "description_similarity")
    base = alt.Chart(rows).encode(
        y=row_axis(rows["label"].to_list()).axis(labelLimit=380),
        tooltip=[
            alt.Tooltip("label:N", title="pair"),
            "score:N",
            alt.Tooltip("description_similarity:Q", title="similarity of the texts", format=".2f"),
        ],
    )
    top = max(1, *rows["total"])
    bars = (
        base.transform_fold(["first", "second"], as_=["winner", "prompts"])
        .mark_bar(size=14)
        .encode(
            x=alt.X("prompts:Q", title="Contested prompts", axis=count_axis(top)).scale(domain=[0, top]),
            color=alt.Color("winner:N")
            .scale(domain=["first", "second"], range=[theme.BLUE, theme.ORANGE])
            .legend(title=None, orient="top", labelExpr="'won by the ' + datum.label"),
            order="winner:N",
        )
    )
    scores = base.mark_text(align="left", dx=6, fontSize=12).encode(x="total:Q", text="score:N")
    note = f"The first {rows.height} of {frame.height} pairs are shown. " if frame.height > rows.height else ""
    subtitle = f"{note}One of the two was chosen, and the prompt also resembles the other's work."
    return alt.layer(bars, scores, title=theme.title(title, subtitle), width=320)
