"""Did a rewrite work, and did a client upgrade move a rate by itself?"""

import polars as pl

from sublens.analysis.changes import FELL, ROSE, compare_changes, session_counts
from sublens.analysis.scope import Names, Scope, in_one_reading

_REWRITTEN = """description_id in (
    select description_id from descriptions where is_built_in is not true
    qualify count(*) over (partition by agent_type) > 1)"""
# A rate that was always zero has not moved.
_EVER_CHOSEN = "o.agent_type in (select agent_type from archive.main.delegations where is_chosen)"
_COMPARISON = (
    *("rate_before", "rate_after", "change", "change_low", "change_high", "differs_in", "^matched_.*$"),
    *("chosen_before", "prompts_before", "sessions_before", "chosen_after", "prompts_after", "sessions_after"),
    *("^rate_(low|high)_.*$", "projects", "is_in_period"),
)


@in_one_reading
def rewrites(scope: Scope, agent_type: Names | None = None) -> pl.DataFrame:
    """One row per rewrite of a custom agent's description, the latest first, with the trigger rate on each side.

    A rewrite is a change of text over time within one project and member; places that made the same change
    are pooled. `change` is the rate after minus the rate before, with a 95% interval that allows for sessions.
    `differs_in` names what else differs between the two sides. `matched_change` compares only prompts with the
    same client version, main model, project and member, and it decides the `verdict`: "rose", "fell",
    "confounded" (the rate moved, but like-for-like prompts do not confirm it), "no clear change",
    "not measurable" (always told) or "too little data". For the last, `prompts_needed` says how many more
    would show a change of `sought_change`; it is NULL if the old text had too few.

    With a `since` filter, this keeps the rewrites whose new text was on offer in the period, and still uses
    the earlier prompts. `is_in_period` marks those that were made in it.

        usage.rewrites("code-reviewer")
    """
    scope = scope.where(agent_type=agent_type)
    counts = session_counts(scope, _REWRITTEN)
    texts = scope.sql(f"select description_id, description from descriptions where {_REWRITTEN}")

    def text_of(column: str) -> pl.Expr:
        return pl.col(column).replace_strict(texts["description_id"], texts["description"], return_dtype=pl.String)

    return compare_changes(scope, counts, "description_id").select(
        *("agent_type", "changed_at", "verdict", *_COMPARISON, "prompts_needed", "sought_change"),
        description_id_before="old",
        description_id_after="new",
        description_before=text_of("old"),
        description_after=text_of("new"),
    )


def upgrade_shifts(scope: Scope, agent_type: Names | None = None) -> pl.DataFrame:
    """Trigger rates that rose or fell with a change of client version, while the description stayed the same.

    The columns are those of `rewrites`. Every agent that was ever chosen is checked at every upgrade, so the
    intervals are widened to keep the chance of any false alarm at 5%.

        usage.upgrade_shifts()
    """
    scope = scope.where(agent_type=agent_type)
    counts = session_counts(scope, _EVER_CHOSEN)
    changes = compare_changes(scope, counts, "client_version", steady=["description_id"], is_search=True)
    return changes.filter(pl.col("verdict").is_in([ROSE, FELL])).select(
        *("agent_type", "changed_at", "verdict"),
        *(pl.col("old").alias("client_version_before"), pl.col("new").alias("client_version_after")),
        *(*_COMPARISON, "description_id"),
    )
