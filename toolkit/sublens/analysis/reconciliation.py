"""Do the transcripts agree with Claude Code's own running total?"""

from sublens.analysis.scope import Frame, Names, Scope, ordering, selected


def reconciliation(scope: Scope, by: Names | None = "session_id") -> Frame:
    """Claude Code's own total for each session against the cost of its turns, the largest difference first.

    `remainder_usd` is billed work that transcripts do not record, such as titles, suggestions and web searches.
    Only `checked_sessions` count: those for which the client wrote a total and every turn has a price. Sessions are
    taken whole and before any discount, as the client counts them, whatever the period or the agent filter.
    `by` takes session_id, project, member, client_version, day, week and month; None gives the total.

        usage.reconciliation(by="project")
    """
    dimensions = {name: name for name in ("session_id", "project", "member", "client_version")}
    grouping = scope.grouping(by, dimensions, time="started_at")
    return scope.sql(f"""
        with recorded as (
            select session_id, sum(cost_usd) / (select 1 - max(discount) from prices) as list_usd,
                   count(cost_usd) < count(*) as is_unpriced
            from archive.main.turns group by session_id
        ),
        compared as (
            select *, client_cost_usd is not null and is_unpriced is not true as is_checked
            from sessions left join recorded using (session_id)
        ),
        sums as (
            select {selected(grouping)} count(*) as sessions, count(*) filter (is_checked) as checked_sessions,
                   sum(client_cost_usd) filter (is_checked) as client_cost_usd,
                   sum(coalesce(list_usd, 0)) filter (is_checked) as transcript_usd
            from compared group by all
        )
        select *, client_cost_usd - transcript_usd as remainder_usd,
               remainder_usd / nullif(client_cost_usd, 0) as remainder_share
        from sums order by {ordering(grouping, "abs(remainder_usd)")}""")
