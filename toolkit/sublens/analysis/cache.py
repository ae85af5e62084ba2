"""How well does the prompt cache work, and what does it cost to start an agent?"""

from sublens.analysis.billing import RUN_DIMENSIONS, TURN_DIMENSIONS, turns_with
from sublens.analysis.scope import Frame, Names, Scope, ordering, selected

_WRITE_COST = "cache_write_5m_cost_usd + cache_write_1h_cost_usd"
_HIT_RATE = "sum(cache_read_tokens) / nullif(sum(context_tokens), 0) as cache_hit_rate"


def cache_use(scope: Scope, by: Names | None = "agent_type") -> Frame:
    """The share of input tokens that came from the cache, and what reading and writing the cache cost.

    `by` takes what `cost` takes, except token_class.

        usage.cache_use(by="week")
    """
    grouping = scope.grouping(by, TURN_DIMENSIONS, time="started_at")
    return scope.sql(f"""
        from (select {selected(grouping)} {_HIT_RATE}, sum(context_tokens)::bigint as context_tokens,
                     sum(cache_read_cost_usd) as cache_read_usd, sum({_WRITE_COST}) as cache_write_usd,
                     count(*) as turns, count(*) - count(cost_usd) as unpriced_turns
              from {turns_with(grouping)} group by all)
        order by {ordering(grouping, "context_tokens")}""")


def startup_cost(scope: Scope, by: Names | None = None) -> Frame:
    """What the input of a run's first turn costs, for a fresh agent and for a fork, which shares its parent's cache.

    `startup_share` is that input's share of the runs' own cost. Internal runs and runs without a transcript are left
    out. `by` takes agent_type, model, project, member, outcome, origin, depth, session_id, day, week and month.

        usage.startup_cost(by="agent_type")
    """
    grouping = scope.grouping(by, RUN_DIMENSIONS | {"model": "model"}, time="started_at")
    grouping["start"] = "if(agent_type = 'fork', 'fork', 'fresh')"
    return scope.sql(f"""
        with firsts as (
            select run_id, unnest(arg_min(struct_pack(
                model, context_tokens, cache_read_tokens,
                first_usd := input_cost_usd + cache_read_cost_usd + {_WRITE_COST}), (started_at, turn_id)))
            from archive.main.turns where run_id is not null and kind = 'response' group by run_id
        )
        select {selected(grouping)} count(*) as runs, median(context_tokens) as median_context_tokens, {_HIT_RATE},
               median(first_usd) as median_startup_usd, sum(first_usd) as startup_usd,
               startup_usd / nullif(sum(cost_usd) filter (first_usd is not null), 0) as startup_share,
               count(*) - count(first_usd) as unpriced_runs
        from agents join firsts using (run_id) where has_transcript and origin <> 'internal'
        group by all order by {ordering(grouping, "startup_usd")}""")
