"""Frame in, Altair chart out. Each chart has the name of the method whose result it draws."""

from sublens import quick_jsonschema  # noqa: F401
from sublens.charts.delegating import delegation_rate, delegations
from sublens.charts.model_shares import model_mix
from sublens.charts.run_measures import context_kept_out, durations, peaks, tools
from sublens.charts.session_views import session_timeline, session_tree
from sublens.charts.spending import cache_use, cost, cost_change, cost_per_run, what_if
from sublens.charts.suggesting import missed, missing_words, overlap
from sublens.charts.trial_result import trial
from sublens.charts.triggering import rewrites, scorecard, trigger_rate, upgrade_shifts, wording

__all__ = [
    "cache_use",
    "context_kept_out",
    "cost",
    "cost_change",
    "cost_per_run",
    "delegation_rate",
    "delegations",
    "durations",
    "missed",
    "missing_words",
    "model_mix",
    "overlap",
    "peaks",
    "rewrites",
    "scorecard",
    "session_timeline",
    "session_tree",
    "tools",
    "trial",
    "trigger_rate",
    "upgrade_shifts",
    "what_if",
    "wording",
]
