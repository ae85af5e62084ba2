"""Sets what was planted beside what came out, story by story."""

from datetime import date, timedelta
from typing import Any

from . import cast
from .cast import Agent, Change
from .schedule import COMMAND, DEMANDS
from .truth import Tally, count, iso_week

Facts = dict[str, Any]

_PLANTED_RATES = {agent: rate for demand in DEMANDS for agent, rate in demand.rates.items()}


def tell_stories(tally: Tally) -> dict[str, Facts]:
    """The true values of each story."""
    upgrade = {"client_version": _change(cast.CLIENT_VERSION)}
    return {
        "rewrite": _rate_change(tally, cast.REVIEWER),
        "never_chosen": _standing(tally, cast.LICENSE_AUDITOR),
        "overlap": {"winner": _standing(tally, cast.DOC_WRITER), "loser": _standing(tally, cast.DOCS_EDITOR)},
        "command_only": _standing(tally, cast.RELEASE_SCRIBE) | {"command": f"/{COMMAND}"},
        "client_upgrade": _rate_change(tally, cast.TEST_RUNNER) | upgrade,
        "cost_jump": _standing(tally, cast.EXPLORE)
        | _dated(cast.EXPLORE_ON_OPUS_DAY)
        | {"model": _change(cast.EXPLORE.model), "cost_usd_by_week": tally.weekly_cost(cast.EXPLORE.name)},
        "model_mismatch": _standing(tally, cast.SQL_ANALYST) | {"declared_model": cast.SQL_ANALYST.declared_model},
        "cosmetic_rewrite": _rate_change(tally, cast.BUG_HUNTER) | upgrade,
        "vague_description": _standing(tally, cast.PERF_HELPER),
    }


def _change(value: object) -> object:
    return {"before": value.before, "after": value.after} if isinstance(value, Change) else value


def _dated(day: date) -> Facts:
    return {"date": day, "week": iso_week(day)}


def _choices(tally: Tally, agent: Agent, since: date = date.min, before: date = date.max) -> Facts:
    """The two sides of a trigger rate: typed prompts with the agent on offer and untold, and its wins."""
    prompts = [
        prompt
        for prompt in tally.prompts
        if since <= prompt.day < before and agent.name in prompt.untold and not prompt.is_scripted
    ]
    return {
        "sessions": len({prompt.session_id for prompt in prompts}),
        "prompts": len(prompts),
        "chosen": sum(agent.name in prompt.chosen for prompt in prompts),
    }


def _standing(tally: Tally, agent: Agent) -> Facts:
    calls = [call for call in tally.delegations if call.agent == agent.name]
    return {
        "agent": agent.name,
        "projects": [project.name for project in agent.projects],
        "description": _change(agent.description),
        "planted_rate": _change(_PLANTED_RATES.get(agent, 0.0)),
        "overall": _choices(tally, agent),
        "delegations": len(calls),
        "delegations_by_trigger": count(call.trigger for call in calls),
        "runs_by_model": count(call.model for call in calls),
    }


def _rate_change(tally: Tally, agent: Agent) -> Facts:
    rate = _PLANTED_RATES[agent]
    assert isinstance(rate, Change)
    periods = {
        "before": _choices(tally, agent, before=rate.day),
        "first_week": _choices(tally, agent, rate.day, rate.day + timedelta(weeks=1)),
        "after": _choices(tally, agent, since=rate.day),
    }
    return _standing(tally, agent) | _dated(rate.day) | periods
