"""Picks what a reader should know first, and says what to do about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from sublens.analysis.changes import CONFOUNDED, FELL, ROSE
from sublens.analysis.phrases import listed
from sublens.analysis.rewrite_answers import rewrite_sentence, upgrade_sentence
from sublens.display import usd
from sublens.report.contents import Contents
from sublens.report.wording import day, name, percent
from sublens.text import counted, printable

_MOST_FINDINGS = 5
_LEAST_COST_SHARE, _LEAST_COST_USD = 0.2, 1.0
_LEAST_FAILURES = 3
# A rewrite may need some weeks of prompts before its effect is clear.
_REWRITE_NEWS_DAYS = 21

Row = dict[str, Any]


@dataclass(frozen=True)
class Finding:
    kind: str
    agent_types: list[str]
    title: str
    evidence: str
    next_step: str
    # The share of the period's cost, runs or delegations that it concerns. It only sets the order.
    stake: float
    is_good: bool = False
    is_new: bool = True


def findings(contents: Contents) -> list[Finding]:
    kinds = (_cost_change, _failures, _rewrites, _upgrades, _mismatches, _unused)
    found = [finding for kind in kinds for finding in kind(contents)]
    return sorted(found, key=lambda finding: -finding.stake)[:_MOST_FINDINGS]


def _cost_change(contents: Contents) -> Iterator[Finding]:
    if not contents.comparison:
        return
    before, after = contents.comparison.previous["cost_usd"], contents.comparison.current["cost_usd"]
    if not before or not after:
        return
    change, least = after - before, max(_LEAST_COST_USD, _LEAST_COST_SHARE * before)
    is_total = abs(change) >= least
    agents = contents.tables["cost_change"].drop_nulls("cause")
    # Where the total holds still, one agent's rise can hide behind another's fall.
    movers = agents.filter(pl.col("change_usd") * change > 0 if is_total else pl.col("change_usd") >= least)
    if movers.is_empty() or (is_total and change < 0 and contents.period.is_partial):
        return
    agent = movers.row(0, named=True)
    who, is_rise = _who(agent["agent_type"]), agent["change_usd"] > 0
    cause, next_step = _cause(agent)
    effect = agent[f"{agent['cause']}_usd"]
    yield Finding(
        "cost_change",
        [agent["agent_type"]],
        f"Cost {'rose' if is_rise else 'fell'} {percent(abs(change) / before)}, led by {who}"
        if is_total
        else f"The cost of {who} rose by {usd(agent['change_usd'])}",
        f"The total went from {usd(before)} to {usd(after)}, and {who} from {usd(agent['before_usd'])} to "
        f"{usd(agent['after_usd'])}. {cause}; that alone {'added' if effect > 0 else 'saved'} {usd(abs(effect))}.",
        next_step if is_rise else "Nothing to do if this was intended. Notebook 06-cost has the breakdown.",
        stake=min(1, abs(change if is_total else agent["change_usd"]) / max(before, after)),
        is_good=not is_rise,
    )


def _who(agent_type: str) -> str:
    labels = {"(main thread)": "the main thread", "(internal)": "internal runs", "(unknown)": "unknown agents"}
    return labels.get(agent_type) or name(agent_type)


def _cause(agent: Row) -> tuple[str, str]:
    is_main = agent["agent_type"] == "(main thread)"
    unit = "prompt" if is_main else "run"
    match agent["cause"]:
        case "runs":
            return (
                f"Its {unit}s went from {agent['before_runs']:,} to {agent['after_runs']:,}",
                "Check that the extra work was wanted. Notebook 06-cost lists the dearest sessions.",
            )
        case "size":
            return f"The size of its {unit}s changed", "Look for long contexts and cache misses in notebook 06-cost."
        case "mix":
            moved = f"It moved from {name(agent['before_model'])} to {name(agent['after_model'])}"
            fix = "choose one with /model" if is_main else "set model in its definition"
            return (
                moved if agent["before_model"] != agent["after_model"] else "Its mix of models changed",
                f"If the cheaper model was good enough, {fix}. See notebook 07-models.",
            )
    return "The price of its tokens changed", "Check for fast mode, long prompts or a new list price."


def _failures(contents: Contents) -> Iterator[Finding]:
    if not contents.comparison:
        return
    changes = contents.tables["failure_change"]
    for row in changes.filter(pl.col("change_low") > 0, pl.col("failures_after") >= _LEAST_FAILURES).to_dicts():
        worst = contents.tables["agents"].sort(-pl.col("failures"), "agent_type").row(0, named=True)
        yield Finding(
            "failures",
            [worst["agent_type"]],
            f"Failed runs rose from {percent(row['rate_before'])} to {percent(row['rate_after'])}",
            f"{row['failures_after']:,} of {counted(row['ended_runs_after'], 'run')} ended in an API error or at the "
            f"turn limit, against {row['failures_before']:,} of {row['ended_runs_before']:,} before. "
            f"{name(worst['agent_type'])} had the most: {worst['failures']:,}.",
            "Follow one in notebook 03-session. If they hit the turn limit, raise maxTurns or narrow the task.",
            stake=row["change"],
        )


def _rewrites(contents: Contents) -> Iterator[Finding]:
    for row in contents.tables["rewrites"].to_dicts():
        agent, verdict = name(row["agent_type"]), row["verdict"]
        is_recent = (contents.period.since - row["changed_at"].date()).days <= _REWRITE_NEWS_DAYS
        if verdict == ROSE and is_recent:
            title = f"The rewrite of {agent} worked"
            next_step = "Keep it. Notebook 05-tune shows the prompts that it still misses."
        elif verdict == FELL and is_recent:
            title = f"{agent} is chosen less since its rewrite"
            next_step = "If that was not the aim, restore the old text, or compare both with sublens trial."
        elif verdict == CONFOUNDED and row["is_in_period"]:
            title = f"The rate of {agent} moved, but its rewrite may not be why"
            next_step = "Compare both texts on the same prompts with sublens trial."
        else:
            continue
        yield Finding(
            "rewrite",
            [row["agent_type"]],
            title,
            f"Its description changed on {day(row['changed_at'])}. {rewrite_sentence(row)}",
            next_step,
            _stake_of_rate(contents, row),
            is_good=verdict == ROSE,
            is_new=row["is_in_period"],
        )


def _upgrades(contents: Contents) -> Iterator[Finding]:
    for row in contents.tables["upgrade_shifts"].to_dicts():
        way = "more" if row["verdict"] == ROSE else "less"
        yield Finding(
            "client_upgrade",
            [row["agent_type"]],
            f"{name(row['agent_type'])} is chosen {way} since a client upgrade",
            printable(upgrade_sentence(row)),
            "If the old rate suited you, reword the description and test it with sublens trial.",
            _stake_of_rate(contents, row),
        )


def _stake_of_rate(contents: Contents, row: Row) -> float:
    """The delegations gained or lost in the period, against all of them."""
    moved = abs(row["change"]) * min(row["prompts_after"], contents.headline["prompts"] or 0)
    return float(moved / max(moved, contents.headline["delegations"] or 0, 1))


def _mismatches(contents: Contents) -> Iterator[Finding]:
    """The costliest one speaks for the others, which the section on models lists."""
    rows = contents.tables["mismatches"]
    for row in rows.head(1).to_dicts():
        extra = row["extra_usd"] or 0
        effect = f" The same tokens would have cost {usd(abs(extra))} {'less' if extra > 0 else 'more'}." * bool(extra)
        others = f" The section on models lists {rows.height - 1:,} more." * (rows.height > 1)
        yield Finding(
            "model_mismatch",
            [row["agent_type"]],
            f"{name(row['agent_type'])} ran on {name(row['model'])} instead of {name(row['expected_model'])}",
            f"{row['mismatch'].capitalize()}, in {counted(row['runs'], 'run')}.{effect}{others}",
            "The call's model argument wins over the definition. Say in the description not to pass one."
            if row["mismatch"] == "call overrode definition"
            else "Check its file with sublens check, and whether CLAUDE_CODE_SUBAGENT_MODEL is set.",
            stake=min(1, abs(extra) / (contents.headline["cost_usd"] or 1)),
            is_new=row["is_new"],
        )


def _unused(contents: Contents) -> Iterator[Finding]:
    rows = contents.tables.get("unused_agents", pl.DataFrame())
    if rows.is_empty():
        return
    agents, is_one = rows["agent_type"].to_list(), rows.height == 1
    yield Finding(
        "unused_agents",
        agents,
        f"Nobody uses {listed([name(agent) for agent in agents], 3)}",
        f"{'It was' if is_one else 'Each was'} on offer at {'' if is_one else 'at least '}"
        f"{counted(min(rows['offers']), 'prompt')} since {day(rows['since'][0])} and never called. "
        f"{'Its description adds' if is_one else 'Their descriptions add'} about "
        f"{counted(int(rows['description_tokens'].sum()), 'token')} to a request.",
        "Remove what is not needed, or say in the description when to use it.",
        stake=0,
        is_new=False,
    )
