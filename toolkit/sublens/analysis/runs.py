"""What happens in the runs? Internal ones, such as warm-ups, are left out."""

from sublens.analysis.scope import Frame, Names, Scope, ordering, selected
from sublens.periods import Day

# Claude Code's defaults. Settings can change them, and transcripts do not say when they did.
CONCURRENCY_LIMIT = 20
_DEPTH_LIMIT = """case when version >= [2, 1, 219] then 3 when version >= [2, 1, 217] then 1
                       when version >= [2, 1, 172] then 5 when version is not null then 1 end"""
_BYTES_PER_TOKEN = 4
_OF_SESSION = {name: name for name in ("project", "member", "session_id")}
_OF_RUN = {
    **_OF_SESSION,
    "agent_type": "coalesce(agent_type, '(unknown)')",
    "origin": "origin",
    "depth": "depth",
}


def run_outcomes(scope: Scope, by: Names | None = "agent_type") -> Frame:
    """How runs ended, at any depth and however they were started.

    `failures` are runs that ended in an API error or at their turn limit, and `failure_rate` is their share of the
    runs whose end is recorded. `by`: agent_type, origin, depth, project, member, session_id, day, week or month.
    """
    grouping = scope.grouping(by, _OF_RUN, time="started_at")
    return scope.sql(f"""
        with counts as (
            select {selected(grouping)} count(*) as runs, count(*) filter (outcome = 'completed') as completed,
                   count(*) filter (outcome in ('failed', 'max_turns')) as failures,
                   count(*) filter (outcome = 'stopped') as stopped,
                   count(*) filter (outcome = 'unfinished') as unfinished, max(depth) as max_depth
            from agents where origin <> 'internal' group by all
        )
        select *, failures / nullif(runs - unfinished, 0) as failure_rate
        from counts order by {ordering(grouping, "runs")}""")


def durations(scope: Scope, by: Names | None = "agent_type") -> Frame:
    """How long runs took, in seconds from start to end. Runs with no recorded end are left out.

    `by`: agent_type, origin, depth, project, member, session_id, day, week or month.
    """
    grouping = scope.grouping(by, _OF_RUN, time="started_at")
    return scope.sql(f"""
        with timed as (
            select *, (epoch_ms(ended_at) - epoch_ms(started_at)) / 1000 as seconds
            from agents where origin <> 'internal' and seconds is not null
        )
        select {selected(grouping)} count(*) as runs, quantile_cont(seconds, 0.1) as p10_seconds,
               median(seconds) as median_seconds, quantile_cont(seconds, 0.9) as p90_seconds,
               max(seconds) as max_seconds
        from timed group by all order by {ordering(grouping, "median_seconds")}""")


def peaks(scope: Scope, by: Names | None = "session_id") -> Frame:
    """The most runs at once in one session, and the deepest nesting, beside the client's default limits.

    `depth_limit` is the highest default among the client versions that ran.
    `by`: session_id, project, member, day, week or month.
    """
    grouping = scope.grouping(by, _OF_SESSION, time="started_at")
    return scope.sql(f"""
        with runs as (
            select project, member, session_id, started_at, last_seen_at, depth,
                   try_cast(string_split(client_version, '.') as integer[]) as version
            from agents where origin <> 'internal' and started_at is not null
        ),
        steps as (
            select *, epoch_ms(started_at) as step_ms, 1 as step from runs
            union all
            select *, greatest(epoch_ms(last_seen_at), epoch_ms(started_at) + 1), -1 from runs
        ),
        starts as (
            select *, sum(step) over (partition by session_id order by step_ms, step) as running
            from steps qualify step = 1
        )
        select {selected(grouping)} count(*) as runs, max(running) as peak_concurrency,
               {CONCURRENCY_LIMIT} as concurrency_limit, max(depth) as max_depth, max({_DEPTH_LIMIT}) as depth_limit
        from starts group by all order by {ordering(grouping, "peak_concurrency")}""")


def context_kept_out(scope: Scope, by: Names | None = "agent_type") -> Frame:
    """An estimate of the tokens that delegating kept out of the caller's conversation.

    `read_tokens` is how much a run's context grew from its first turn to its largest. `returned_tokens` is the size
    of its report, at four bytes a token. Only runs with a transcript and a report can be measured.
    `by`: agent_type, origin, depth, project, member, session_id, day, week or month.
    """
    grouping = scope.grouping(by, _OF_RUN, time="started_at")
    return scope.sql(f"""
        with growth as (
            select run_id, max(context_tokens) - arg_min(context_tokens, (started_at, context_tokens)) as grown
            from _derived.unpriced_turns where run_id is not null and kind = 'response' group by run_id
        ),
        measured as (
            select *, has_transcript and grown is not null and result_bytes is not null as is_measured
            from agents left join growth using (run_id) where origin <> 'internal'
        ),
        sums as (
            select {selected(grouping)} count(*) as runs, count(*) filter (is_measured) as measured_runs,
                   sum(grown) filter (is_measured) as read_tokens,
                   sum(result_bytes) filter (is_measured) / {_BYTES_PER_TOKEN} as returned_tokens
            from measured group by all
        )
        select *, read_tokens - returned_tokens as kept_out_tokens
        from sums order by {ordering(grouping, "kept_out_tokens")}""")


def failure_change(scope: Scope, *, against: tuple[Day, Day]) -> Frame:
    """The failure rate of `run_outcomes` against that between two other days, as one row; none if no run ended.

    `change_low` and `change_high` bound the change with 95% confidence, allowing for runs coming in sessions.
    """
    import polars as pl

    from sublens.analysis.intervals import differences

    sides = [
        run_outcomes(side, "session_id").select(
            "session_id", prompts=pl.col("runs") - pl.col("unfinished"), chosen="failures", is_after=is_after, whole=0
        )
        for is_after, side in ((False, scope.where(*against)), (True, scope))
    ]
    found = differences(pl.concat(sides), ["whole"])
    return found.select(
        *(pl.col(f"chosen_{side}").alias(f"failures_{side}") for side in ("before", "after")),
        *(pl.col(f"prompts_{side}").alias(f"ended_runs_{side}") for side in ("before", "after")),
        *("rate_before", "rate_after", "change", "change_low", "change_high"),
    )
