"""The findings on cost and models, in sentences."""

from typing import Any

import polars as pl

from sublens.analysis.cost import cost, cost_notes, price_basis
from sublens.analysis.cost_change import PARTS, cost_change
from sublens.analysis.model_mix import model_mix
from sublens.analysis.model_resolution import model_mismatches
from sublens.analysis.reconciliation import reconciliation
from sublens.analysis.scope import Scope
from sublens.display import Answer, usd
from sublens.text import counted

_NO_TURNS = Answer("There are no turns in this selection.")
_MISMATCHES_TOLD = 3


def cost_answer(scope: Scope) -> Answer:
    """The total, the subagents' part of it, the dearest agent, wasted runs, and what the total leaves out."""
    rows = cost(scope, ["thread", "agent_type", "outcome"])
    if rows.is_empty():
        return _NO_TURNS
    priced = rows.filter(pl.col("cost_usd") > 0)
    subagents = priced.filter(thread="subagents")
    notes = cost_notes(scope)
    at_least = "at least " if notes else ""
    total = f"The work cost {at_least}{usd(float(priced['cost_usd'].sum()))}"
    if rows["cost_usd"].count() == 0:
        lines = ["The cost is unknown."]
    elif subagents.is_empty():
        lines = [f"{total}, with no known cost from subagents."]
    else:
        agents = subagents.group_by("agent_type").agg(pl.col("cost_usd", "runs").sum())
        dearest = agents.sort(-pl.col("cost_usd"), "agent_type").row(0, named=True)
        lines = [
            f"{total}, and subagents took {subagents['cost_share'].sum():.0%} of that.",
            f"The dearest agent is {dearest['agent_type']}: {usd(dearest['cost_usd'])} "
            f"in {counted(dearest['runs'], 'run')}.",
        ]
    cut_short = subagents.filter(pl.col("outcome").is_in(["failed", "stopped", "max_turns"]))
    if cut_short.height:
        lines.append(
            f"{usd(float(cut_short['cost_usd'].sum()))} went on {counted(int(cut_short['runs'].sum()), 'run')} "
            "that failed, were stopped or hit the turn limit."
        )
    return Answer("\n".join([*lines, *notes, price_basis(scope)]))


def cost_change_answer(scope: Scope) -> Answer:
    """How the cost changed against the period before, and the agent and cause behind most of it."""
    total = cost_change(scope).row(0, named=True)
    period = "{since} to {until}".format(**total)
    earlier = "{before_since} to {before_until}".format(**total)
    if not total["before_runs"]:
        return Answer(f"There are no turns from {earlier}, so {period} has nothing to compare with.")
    lines = [
        f"The cost went from {usd(total['before_usd'])} to {usd(total['after_usd'])}.",
        f"That compares {earlier} with {period}.",
    ]
    agents = cost_change(scope, "agent_type").filter(pl.col("cause").is_not_null())
    if agents.height:
        lines.append(_explained(agents.row(0, named=True)))
    if total["unpriced_turns"]:
        lines.append(f"The comparison leaves out {counted(total['unpriced_turns'], 'turn')} with no price.")
    return Answer("\n".join(lines))


def _explained(agent: dict[str, Any]) -> str:
    cause = agent["cause"]
    detail = ""
    if cause == "runs":
        detail = f", from {agent['before_runs']:,} to {agent['after_runs']:,}"
    elif cause == "mix" and agent["before_model"] != agent["after_model"]:
        detail = f", as its spend moved from {agent['before_model']} to {agent['after_model']}"
    return (
        f"The largest change is in {agent['agent_type']}, from {usd(agent['before_usd'])} to "
        f"{usd(agent['after_usd'])}. The main cause is the {PARTS[cause].lower()} "
        f"({usd(agent[f'{cause}_usd'])}){detail}."
    )


def reconciliation_answer(scope: Scope) -> Answer:
    """How far the transcripts account for Claude Code's own totals."""
    total = reconciliation(scope, None).row(0, named=True)
    if not total["checked_sessions"]:
        return Answer("No session here has both a total from Claude Code and a price for every turn.")
    meaning = (
        f"The other {usd(total['remainder_usd'])} is billed work that transcripts do not record."
        if total["remainder_usd"] >= 0
        else "The transcripts hold more, as when a session went on after its last total or your prices differ."
    )
    return Answer(
        f"Claude Code counted {usd(total['client_cost_usd'])}, and the transcripts account for "
        f"{usd(total['transcript_usd'])}.\n{meaning}\n"
        f"This covers {total['checked_sessions']:,} of {counted(total['sessions'], 'session')}."
    )


def models_answer(scope: Scope) -> Answer:
    """The model that takes most of the cost, and the agents that ran on another model than intended."""
    mix = model_mix(scope)
    if mix.is_empty():
        return _NO_TURNS
    top = mix.row(0, named=True)
    of_cost = "" if top["cost_share"] is None else f" and takes {top['cost_share']:.0%} of the cost"
    lines = [f"{counted(mix.height, 'model')} ran. {top['model']} answers {top['turn_share']:.0%} of turns{of_cost}."]
    mismatches = model_mismatches(scope)
    for row in mismatches.head(_MISMATCHES_TOLD).iter_rows(named=True):
        extra = row["extra_usd"]
        effect = f" That cost {usd(abs(extra))} {'more' if extra > 0 else 'less'}." if extra else ""
        lines.append(
            f"{row['agent_type']} ran on {row['model']} instead of {row['expected_model']} "
            f"in {counted(row['runs'], 'run')} ({row['mismatch']}).{effect}"
        )
    if mismatches.height > _MISMATCHES_TOLD:
        lines.append(f"The table of mismatches has {mismatches.height - _MISMATCHES_TOLD} more.")
    elif mismatches.is_empty():
        lines.append("No run is known to have had another model than the one declared or asked for.")
    return Answer("\n".join([*lines, *cost_notes(scope)]))
