"""What does one run cost, and which runs and sessions cost most?"""

from sublens.analysis.billing import AGENT, RUN_DIMENSIONS, TURN_COUNTS, column_list, same_group
from sublens.analysis.scope import Frame, Names, Scope, ordering, selected
from sublens.errors import SublensError


def cost_per_run(scope: Scope, by: Names | None = "agent_type") -> Frame:
    """The distribution of a run's own cost, over the runs that started in the period.

    It describes the `measured_runs`, which have turns and a price for each. Of those, `partial_runs` are known only
    from copies in the parent's transcript, and may have cost more. `cost_usd` is all that is known of the runs' own
    cost. `tree_cost_usd` adds their descendants, each once, so rows can overlap.
    `by` takes agent_type, project, member, outcome, origin, depth, session_id, day, week and month.

        usage.cost_per_run(by="outcome")
    """
    grouping = scope.grouping(by, RUN_DIMENSIONS, time="started_at")
    names = column_list(grouping)
    return scope.sql(f"""
        with every_run as materialized (from archive.main.agents),
        grouped as materialized (
            select {selected(grouping)} run_id, cost_usd, has_transcript,
                   if(unpriced_turns = 0, cost_usd, null) as measured_usd
            from every_run where run_id in (select run_id from agents)
        ),
        trees as (
            select {names} sum(cost_usd) as tree_cost_usd
            from (select distinct {names} l.run_id from grouped g join _derived.lineage l on l.ancestor_id = g.run_id)
            join (select run_id, cost_usd from every_run) using (run_id) group by all
        ),
        own as (
            select {names} count(*) as runs, count(measured_usd) as measured_runs,
                   count(measured_usd) filter (not has_transcript) as partial_runs, avg(measured_usd) as mean_usd,
                   quantile_cont(measured_usd, 0.1) as p10_usd, median(measured_usd) as median_usd,
                   quantile_cont(measured_usd, 0.9) as p90_usd, max(measured_usd) as max_usd, sum(cost_usd) as cost_usd
            from grouped group by all
        )
        from (select own.*, tree_cost_usd from own left join trees on {same_group(grouping, "own", "trees")})
        order by {ordering(grouping, "cost_usd")}""")


def dearest_runs(scope: Scope, limit: int = 10) -> Frame:
    """The runs that started in the period and cost most, with their descendants. `run_tool_calls` shows what one did.

    `peak_context_tokens` is the largest prompt that the run sent, and `model` the one that answered most often.

        usage.where(agent_type="Explore").dearest_runs(5)
    """
    return scope.sql(f"""
        with dearest as (from agents where tree_cost_usd is not null order by tree_cost_usd desc, run_id {_top(limit)}),
        by_model as (
            select run_id, model, count(*) as answers, max(context_tokens) as context_tokens
            from archive.main.turns semi join dearest using (run_id) group by all
        ),
        used as (
            select run_id, arg_max(model, (answers, model)) as model, max(context_tokens) as peak_context_tokens
            from by_model group by run_id
        )
        select run_id, {AGENT} as agent_type, started_at, model, outcome, dearest.turns, peak_context_tokens, cost_usd,
               tree_cost_usd, unpriced_turns, project, member, session_id, task_label
        from dearest left join used using (run_id) order by tree_cost_usd desc, run_id""")


def dearest_sessions(scope: Scope, limit: int = 10) -> Frame:
    """The sessions that cost most in the period, and the share of that which their subagents took.

    `lost_runs` have no transcript, so the cost is too low and the share is NULL. `session_tree` shows the runs of one.

        usage.where(since="7d").dearest_sessions(5)
    """
    return scope.sql(f"""
        with billed as (
            select session_id, project, member, min(started_at) as first_turn_at, sum(cost_usd) as cost_usd,
                   sum(if(origin <> 'internal', cost_usd, 0)) / nullif(sum(cost_usd), 0) as subagent_share,
                   {TURN_COUNTS}
            from turns group by all
        ),
        lost as (select session_id, count(*) as lost_runs from agents where not has_transcript group by all)
        select billed.* replace (if(lost_runs is null, subagent_share, null) as subagent_share),
               coalesce(lost_runs, 0) as lost_runs
        from billed left join lost using (session_id) order by cost_usd desc, session_id {_top(limit)}""")


def _top(limit: int) -> str:
    if not isinstance(limit, int) or limit < 1:
        raise SublensError(f"The limit must be a whole number of 1 or more, not {limit!r}.")
    return f"limit {limit}"
