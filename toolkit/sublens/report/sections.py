"""The sections below the findings, as sentences, tables and charts that any format can lay out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from sublens.analysis.phrases import listed
from sublens.display import usd
from sublens.report.contents import Contents
from sublens.report.wording import UNKNOWN, day, duration, name, number, percent
from sublens.text import counted

_MOST_ROWS = 15


@dataclass(frozen=True)
class Column:
    heading: str
    key: str
    show: Callable[[Any], str] = number

    @property
    def is_number(self) -> bool:
        return self.show in (number, percent, duration, usd)


@dataclass(frozen=True)
class Table:
    caption: str
    columns: list[Column]
    rows: list[list[str]]


@dataclass(frozen=True)
class Section:
    title: str
    sentences: list[str]
    tables: list[Table] = field(default_factory=list)
    # The name of a chart in `sublens.charts`, and the frame that it draws.
    charts: list[tuple[str, pl.DataFrame]] = field(default_factory=list)


def sections(contents: Contents) -> list[Section]:
    of_work = () if contents.is_empty else (_delegation, _models, _cost, _descriptions, _agents)
    of_team = (_members,) if "members" in contents.tables else ()
    return [section(contents) for section in (*of_work, *of_team, _gaps)]


def _delegation(contents: Contents) -> Section:
    numbers, calls = contents.headline, contents.tables["delegations"]
    if calls.is_empty():
        return Section("Delegation", ["Nothing was delegated."])
    sentences = [f"Claude made {counted(int(numbers['delegations'] or 0), 'delegation')}."]
    if numbers["prompts"]:
        sentences.append(f"{percent(numbers['delegating_share'])} of prompts led to at least one.")
    if refused := [f"{reason} ({count:,})" for reason, count, _ in contents.tables["refusals"].rows()]:
        sentences.append(f"Calls refused: {listed(refused, len(refused))}.")
    return Section(
        "Delegation", sentences, charts=[("delegations", calls), ("durations", contents.tables["durations"])]
    )


def _models(contents: Contents) -> Section:
    tables = contents.tables
    mix = _table(
        "Models that answered",
        tables["models"],
        Column("Model", "model", name),
        Column("Turns", "turns"),
        Column("Cost", "cost_usd", usd),
        Column("Share of cost", "cost_share", percent),
    )
    mismatches = _table(
        "Runs on another model than intended",
        tables["mismatches"],
        Column("Agent", "agent_type", name),
        Column("Expected", "expected_model", name),
        Column("Ran on", "model", name),
        Column("Kind", "mismatch", str),
        Column("Runs", "runs"),
        Column("Extra cost", "extra_usd", usd),
    )
    sentences = [] if mismatches else ["No run is known to have had another model than the one intended."]
    weekly = tables["weekly_cost"].drop("thread", "agent_type")
    charts = [("model_mix", tables["agent_models"]), ("cost", weekly)]
    return Section("Models", sentences, mix + mismatches, charts)


def _cost(contents: Contents) -> Section:
    tables = contents.tables
    projects = _table("By project", tables["projects"], Column("Project", "project", name), *_ACTIVITY)
    dearest = _table(
        "The dearest runs, with their descendants",
        tables.get("dearest_runs"),
        Column("Agent", "agent_type", name),
        Column("Task", "task_label", name),
        Column("Started", "started_at", day),
        Column("Cost", "tree_cost_usd", usd),
    )
    charts = [("cost", tables["weekly_cost"].drop("thread", "model"))]
    if contents.comparison:
        charts.append(("cost_change", tables["cost_change"]))
    return Section("Cost", [contents.price_basis], projects + dearest, charts)


def _descriptions(contents: Contents) -> Section:
    tables = contents.tables
    if tables["scorecard"].is_empty():
        return Section("Descriptions", ["Nothing records which agents were on offer."])
    text = pl.col("version").replace("unknown", "offer unknown")
    card = tables["scorecard"].with_columns(
        interval=pl.concat_list("rate_low", "rate_high"),
        verdict=pl.when(text == "current").then("verdict").otherwise(pl.format("{} ({})", "verdict", text)),
    )
    scores = _table(
        "How often each description was chosen",
        card,
        Column("Agent", "agent_type", name),
        Column("Verdict", "verdict", str),
        Column("Rate", "rate", percent),
        Column("95% interval", "interval", _interval),
        Column("Chosen", "chosen"),
        Column("Out of", "untold_offers"),
        Column("Told", "told"),
        most=40,
    )
    rivals = _table(
        "Agents that may compete for the same prompts",
        tables["overlap"],
        Column("Agent", "agent_type", name),
        Column("Rival", "rival", name),
        Column("Won", "wins"),
        Column("Lost", "rival_wins"),
        Column("Likeness of descriptions", "description_similarity", percent),
        most=5,
    )
    texts = [Column("New text", "description_after", name)] if "description_after" in tables["rewrites"] else []
    rewritten = _table(
        "Rewrites of the descriptions on offer",
        tables["rewrites"],
        Column("Agent", "agent_type", name),
        Column("Changed", "changed_at", day),
        Column("Verdict", "verdict", str),
        Column("Rate before", "rate_before", percent),
        Column("Rate since", "rate_after", percent),
        *texts,
    )
    sentences = ["The rate is how often Claude chose an agent where it was on offer and nothing asked for it."]
    return Section("Descriptions", sentences, scores + rewritten + rivals)


def _agents(contents: Contents) -> Section:
    agents = _table(
        "",
        contents.tables["agents"],
        Column("Agent", "agent_type", name),
        Column("Cost", "cost_usd", usd),
        Column("Runs", "runs"),
        Column("Failed", "failures"),
        Column("Deepest", "max_depth"),
        Column("Median time", "median_seconds", duration),
        Column("Models", "models", lambda models: ", ".join(map(name, models))),
        most=None,
    )
    sentence = "Every agent that ran, at any depth, with the cost of its own turns." if agents else "No agent ran."
    return Section("Agents", [sentence], agents)


def _members(contents: Contents) -> Section:
    members = _table(
        "",
        contents.tables["members"],
        Column("Member", "member", name),
        Column("Data", "coverage", str),
        *_ACTIVITY,
        Column("Cost before", "previous_cost_usd", usd),
        Column("Data before", "previous_coverage", str),
        most=None,
    )
    return Section("Members", ["Where a member's data is missing, their usage is unknown and not zero."], members)


def _gaps(contents: Contents) -> Section:
    rows = contents.tables["gaps"].with_columns(
        pl.col("gap").str.head(1).str.to_uppercase() + pl.col("gap").str.slice(1)
    )
    gaps = _table(
        "",
        rows,
        Column("Gap", "gap", str),
        Column("Cases", "cases"),
        Column("Of", "out_of"),
        Column("Effect", "effect", str),
    )
    if set(contents.coverage) != {"full"}:
        return Section("Gaps in the data", ["The loaded data does not cover all of the period."], gaps)
    return Section("Gaps in the data", [] if gaps else ["None found."], gaps)


def _table(caption: str, frame: pl.DataFrame | None, *columns: Column, most: int | None = _MOST_ROWS) -> list[Table]:
    """One table, or none for no rows."""
    if frame is None or frame.is_empty():
        return []
    if most and frame.height > most:
        caption, frame = f"{caption} (the first {most} of {frame.height:,})".strip(), frame.head(most)
    rows = [
        [UNKNOWN if row[column.key] is None else column.show(row[column.key]) for column in columns]
        for row in frame.iter_rows(named=True)
    ]
    return [Table(caption, list(columns), rows)]


def _interval(bounds: list[float | None]) -> str:
    return UNKNOWN if None in bounds else " to ".join(map(percent, bounds))


_ACTIVITY = (
    Column("Cost", "cost_usd", usd),
    Column("Prompts", "prompts"),
    Column("Delegations", "delegations"),
    Column("Prompts that delegated", "delegating_share", percent),
)
