"""Which tools do agents use, and which of them fail?"""

from sublens.analysis.billing import AGENT
from sublens.analysis.scope import Frame, Names, Scope, ordering, selected

_DIMENSIONS = {
    "agent_type": AGENT,
    **{name: name for name in ("tool", "project", "member", "session_id", "run_id")},
}


def tools(scope: Scope, by: Names | None = ("agent_type", "tool")) -> Frame:
    """Tool calls and their errors. `error_rate` is the share of the calls with a recorded result.

    `by`: agent_type, tool, project, member, session_id, run_id, day, week or month.

        usage.where(agent_type="Explore").tools(by="tool")
    """
    grouping = scope.grouping(by, _DIMENSIONS, time="called_at")
    return scope.sql(f"""
        select {selected(grouping)} count(*) as calls, count(*) filter (is_error) as errors,
               avg(is_error::integer) as error_rate, median(duration_ms) as median_ms
        from tool_calls group by all order by {ordering(grouping, "calls")}""")
