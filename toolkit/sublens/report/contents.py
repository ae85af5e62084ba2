"""Runs the analyses for a period and keeps the columns that a report may show."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from sublens.analysis.completeness import coverage, gaps
from sublens.analysis.cost import cost, price_basis
from sublens.analysis.cost_change import cost_change
from sublens.analysis.delegation import delegation_rate, delegations, refusals
from sublens.analysis.model_mix import model_mix
from sublens.analysis.model_resolution import model_mismatches
from sublens.analysis.overlap import overlap_among
from sublens.analysis.overview import is_sample
from sublens.analysis.resemblance import read_resemblance
from sublens.analysis.rewrites import rewrites, upgrade_shifts
from sublens.analysis.run_cost import dearest_runs
from sublens.analysis.runs import durations, failure_change, run_outcomes
from sublens.analysis.scope import Scope
from sublens.analysis.scorecard import scorecard, unused_agents
from sublens.report.period import DAY, WEEK, Period, trend_weeks

UNUSED_WEEKS = 4
HEADLINES = ("cost_usd", "subagent_cost_usd", "prompts", "delegations", "delegating_share", "failure_rate")
_RATE_CHANGE = (
    *("agent_type", "changed_at", "verdict", "differs_in", "rate_before", "rate_after"),
    *("change", "change_low", "change_high"),
    *("matched_change", "matched_change_low", "matched_change_high"),
    *("chosen_before", "prompts_before", "chosen_after", "prompts_after", "is_in_period"),
)
_SCORECARD = (
    *("agent_type", "verdict", "offers", "untold_offers", "told", "chosen", "rate", "rate_low", "rate_high"),
    *("sessions", "runs", "description_tokens", "is_built_in", "is_current", "version"),
    "description_id",
)

Numbers = dict[str, float | None]


@dataclass(frozen=True)
class Comparison:
    """The period against the one before, for the members whose data covers both."""

    members: int
    current: Numbers
    previous: Numbers


@dataclass(frozen=True)
class Contents:
    period: Period
    timezone: str
    filters: dict[str, tuple[str, ...]]
    is_sample: bool
    price_basis: str
    coverage: list[str]
    headline: Numbers
    comparison: Comparison | None
    tables: dict[str, pl.DataFrame]

    @property
    def is_empty(self) -> bool:
        return not self.headline["prompts"] and self.tables["agents"].is_empty() and self.tables["models"].is_empty()


def gather(scope: Scope, period: Period, *, with_text: bool) -> Contents:
    now, before = scope.where(period.since, period.until), scope.where(*period.previous)
    members = coverage(now).join(coverage(before).select("member", previous_coverage="coverage"), "member")
    compared = members.filter(coverage="full", previous_coverage="full")["member"]
    is_everyone = len(compared) in (0, members.height)
    steady = now if is_everyone else replace(now, member=tuple(compared))
    headline = _numbers(now)
    comparison = None
    tables = {}
    if len(compared):
        previous = _numbers(steady.where(*period.previous))
        comparison = Comparison(len(compared), headline if is_everyone else _numbers(steady), previous)
        tables["cost_change"] = cost_change(steady, "agent_type", against=period.previous)
        tables["failure_change"] = failure_change(steady, against=period.previous)

    weeks = trend_weeks(scope, period)
    lately = steady.where(since=weeks[0])
    tables["weekly_cost"] = cost(lately, ["week", "thread", "agent_type", "model"])
    tables["trend"] = _trend(lately, weeks, tables["weekly_cost"])
    tables["delegations"] = delegations(now, ["agent_type", "outcome"])
    tables["durations"] = durations(now)
    tables["refusals"] = refusals(now)
    tables["models"] = model_mix(now)
    tables["agent_models"] = model_mix(now, "agent_type")
    tables["mismatches"] = _mismatches(now, before)
    tables["projects"] = _split(now, "project")
    tables |= _descriptions(now, period, with_text=with_text)
    tables["agents"] = _agents(now, tables["durations"], tables["agent_models"])
    if members.height > 1:
        tables["members"] = _members(now, before, members)
    if with_text:
        tables["dearest_runs"] = dearest_runs(now).select("agent_type", "started_at", "task_label", "tree_cost_usd")
    # The report has its own words for members, which keep a lone user's login name out of it.
    tables["gaps"] = gaps(now).filter(pl.col("cases") > 0, ~pl.col("gap").str.starts_with("members"))
    names = ("project", "member", "agent_type", "session_id")
    return Contents(
        period=period,
        timezone=scope.timezone.key,
        filters={name: values for name in names if (values := getattr(scope, name))},
        is_sample=is_sample(scope),
        price_basis=price_basis(scope),
        coverage=members["coverage"].to_list(),
        headline=headline,
        comparison=comparison,
        tables=tables,
    )


def _numbers(scope: Scope) -> Numbers:
    costs = cost(scope, "thread")
    found = delegation_rate(scope).row(0, named=True) | run_outcomes(scope, None).row(0, named=True)
    found |= costs.select(**_cost_sums()).row(0, named=True)
    return {name: found[name] for name in HEADLINES}


def _cost_sums() -> dict[str, pl.Expr]:
    """Adds up rows of `cost`. Rows that are all unpriced give NULL, as they do there."""

    def total(costs: pl.Expr) -> pl.Expr:
        return pl.when((costs.count() > 0) | (costs.len() == 0)).then(costs.sum())

    costs = pl.col("cost_usd")
    return {"cost_usd": total(costs), "subagent_cost_usd": total(costs.filter(pl.col("thread") == "subagents"))}


def _trend(scope: Scope, weeks: list[date], costs: pl.DataFrame) -> pl.DataFrame:
    """A week with no activity has NULL throughout."""
    parts = (costs.group_by("week").agg(**_cost_sums()), delegation_rate(scope, "week"), run_outcomes(scope, "week"))
    return _joined(pl.DataFrame({"week": weeks}), parts, "week").select("week", *HEADLINES).sort("week")


def _joined(first: pl.DataFrame, others: Iterable[pl.DataFrame], key: str) -> pl.DataFrame:
    for other in others:
        first = first.join(other, key, "full", coalesce=True, nulls_equal=True)
    return first


def _split(scope: Scope, by: str) -> pl.DataFrame:
    both = _joined(delegation_rate(scope, by), [cost(scope, by)], by)
    return both.select(
        by,
        pl.col("prompts", "delegations").fill_null(0),
        "delegating_share",
        cost_usd=pl.when(pl.col("turns").is_null()).then(0).otherwise("cost_usd"),
    ).sort(-pl.col("cost_usd"), by, nulls_last=True)


def _members(now: Scope, before: Scope, members: pl.DataFrame) -> pl.DataFrame:
    """Someone with no activity has zeros where their data covers the period, and NULL where it does not."""

    def of(scope: Scope, covered: str) -> pl.DataFrame:
        active = _split(scope, "member")
        idle = members.filter(pl.col(covered) == "full").join(active, "member", "anti")
        zeros = idle.select("member", prompts=0, delegations=0, cost_usd=0.0)
        return pl.concat([active, zeros], how="diagonal_relaxed")

    previous = of(before, "previous_coverage").select("member", previous_cost_usd="cost_usd")
    rows = _joined(members.drop("covered_until"), [of(now, "coverage"), previous], "member")
    return rows.sort(-pl.col("cost_usd"), "member", nulls_last=True)


def _agents(scope: Scope, times: pl.DataFrame, models: pl.DataFrame) -> pl.DataFrame:
    """Every agent that started or was billed in the period."""
    is_agent = ~pl.col("agent_type").is_in(["(main thread)", "(internal)"])
    parts = (
        times.select("agent_type", "median_seconds"),
        cost(scope, "agent_type").filter(is_agent).select("agent_type", "turns", "cost_usd", "cost_share"),
        models.filter(is_agent).group_by("agent_type").agg(models="model"),
    )
    rows = _joined(run_outcomes(scope), parts, "agent_type")
    rows = rows.with_columns(pl.col("runs", "completed", "failures", "stopped", "unfinished").fill_null(0))
    return rows.sort(-pl.col("cost_usd"), -pl.col("runs"), "agent_type", nulls_last=True)


def _mismatches(now: Scope, before: Scope) -> pl.DataFrame:
    keys = ["agent_type", "mismatch", "expected_model", "model"]
    found = model_mismatches(now).select(*keys, "runs", "cost_usd", "extra_usd")
    earlier = model_mismatches(replace(before, agent_type=tuple(found["agent_type"]))) if found.height else found
    known = earlier.select(keys).unique().with_columns(is_new=False)
    return found.join(known, keys, "left", maintain_order="left").with_columns(pl.col("is_new").fill_null(True))


def _descriptions(now: Scope, period: Period, *, with_text: bool) -> dict[str, pl.DataFrame]:
    card = scorecard(now).select(_SCORECARD)
    if not with_text:
        # This verdict names a file or a command.
        card = card.with_columns(pl.col("verdict").str.replace("(?s)^not measurable.*", "not measurable: always told"))
    # One week says little, so an agent that it did not use is judged on a longer stretch.
    idle = card.filter(pl.col("runs").sum().over("agent_type") == 0, ~pl.col("is_built_in").fill_null(False))
    tables = {"scorecard": card}
    if idle.height:
        since = min(period.since, period.until - WEEK * UNUSED_WEEKS + DAY)
        unused = unused_agents(replace(now, since=since, agent_type=tuple(idle["agent_type"].unique())))
        tables["unused_agents"] = unused.select("agent_type", "offers", "description_tokens", since=since)
    tables["overlap"] = overlap_among(now, read_resemblance(now))
    texts = ("description_before", "description_after") if with_text else ()
    tables["rewrites"] = rewrites(now).select(*_RATE_CHANGE, "prompts_needed", "sought_change", *texts)
    shifts = upgrade_shifts(now).filter("is_in_period")
    tables["upgrade_shifts"] = shifts.select(*_RATE_CHANGE, "client_version_before", "client_version_after")
    return tables
