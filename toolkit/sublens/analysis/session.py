"""What happened in this session?"""

from collections import defaultdict

from sublens.analysis.delegation import refusals
from sublens.analysis.phrases import listed
from sublens.analysis.runs import peaks
from sublens.analysis.scope import Frame, Scope, in_one_reading
from sublens.display import Answer, usd
from sublens.errors import SublensError
from sublens.text import counted

LONGEST_PAUSE_MINUTES = 5


def busiest_sessions(scope: Scope, limit: int = 10) -> Frame:
    """The sessions with the most subagent runs, then the most turns."""
    return _busiest(scope, limit, is_priced=True)


def _busiest(scope: Scope, limit: int, *, is_priced: bool) -> Frame:
    turns, cost = ("turns", "sum(cost_usd)") if is_priced else (scope.unpriced("turns"), "null")
    return scope.sql(
        f"""
        with ran as (
            select session_id, count(*) as runs from {scope.unpriced("agents")} where origin <> 'internal' group by all
        ),
        billed as (select session_id, count(*) as turn_count, {cost} as cost_usd from {turns} group by session_id)
        select session_id, project, started_at, coalesce(ran.runs, 0) as runs, coalesce(turn_count, 0) as turns,
               cost_usd
        from sessions left join ran using (session_id) left join billed using (session_id)
        order by runs desc, turns desc, session_id limit $most""",
        most=limit,
    )


@in_one_reading
def session_tree(scope: Scope, session: str | None = None) -> Frame:
    """Who started whom: a session's runs, each after its parent. `position` numbers them in that order.

    `session` is an id or its first letters; the default is the busiest session. The whole of it is shown, whatever
    the period. `level` is the depth among the runs shown, and `parent_position` is 0 for the main thread.
    """
    return _tree(_one_session(scope, session))


@in_one_reading
def session_timeline(scope: Scope, session: str | None = None) -> Frame:
    """When a session's main thread and runs were at work: a row per request, then a row per run.

    `start_minutes` and `end_minutes` count from the start of the session, with each pause cut to five minutes.
    `session` is an id or its first letters; the default is the busiest session.
    """
    import polars as pl

    whole = _one_session(scope, session)
    turns = whole.unpriced("turns")
    requests = whole.sql(f"""
        with events as (
            select prompt_id, sent_at as seen_at from prompts where not is_local
            union all select prompt_id, started_at from {turns} where run_id is null
        )
        select 0::bigint as position, '(main thread)' as agent_type, min(seen_at) as started_at,
               max(seen_at) as last_seen_at
        from events where seen_at is not null group by prompt_id order by started_at, last_seen_at""")
    runs = _tree(whole).select(*requests.columns, "run_id", "level", "task_label", "is_background", "outcome")
    spans = pl.concat([requests, runs], how="diagonal").with_columns(pl.coalesce("last_seen_at", "started_at"))
    responses = whole.sql(f"select started_at from {turns}").to_series()
    moments = pl.concat([responses, *spans["started_at", "last_seen_at"]]).drop_nulls().unique().sort()
    minutes = (moments.diff().dt.total_microseconds() / 60e6).fill_null(0).clip(0, LONGEST_PAUSE_MINUTES).cum_sum()
    clock = pl.DataFrame({"moment": moments, "minutes": minutes})
    for column, name in (("started_at", "start_minutes"), ("last_seen_at", "end_minutes")):
        spans = spans.join(clock.rename({"moment": column, "minutes": name}), column, "left", maintain_order="left")
    return spans


@in_one_reading
def run_tool_calls(scope: Scope, run_id: str | None = None, *, session: str | None = None) -> Frame:
    """One run's tool calls in order. Their inputs and outputs are never stored.

    `run_id` is an id or its first letters. The default is the run with the most calls in `session`, which in turn
    defaults to the busiest session.
    """
    if run_id is None:
        found = _one_session(scope, session).sql("""
            select run_id from tool_calls where origin <> 'internal'
            group by run_id order by count(*) desc, run_id limit 1""")
    else:
        found = scope.sql("select run_id from archive.main.agents where starts_with(run_id, $start)", start=run_id)
        if found.height != 1:
            raise SublensError(f"{counted(found.height, 'run')} match {run_id!r}. `sublens runs` lists ids.")
    return scope.sql(
        """select run_id, agent_type, called_at, tool, duration_ms, is_error from archive.main.tool_calls
           where run_id = $run order by called_at, tool_use_id""",
        run=found.item() if found.height else None,
    )


@in_one_reading
def session_answer(scope: Scope, session: str | None = None) -> Answer:
    """What happened in a session, in a few sentences. The default is the busiest session."""
    whole = _one_session(scope, session)
    if (found := busiest_sessions(whole)).is_empty():
        return Answer("There is no session in this selection.")
    facts = found.row(0, named=True)
    prompts, unpriced, unrecorded = whole.sql("""
        select (select count(*) from prompts where not is_local), (select count(*) - count(cost_usd) from turns),
               (select count(*) from agents where not has_transcript)
    """).row(0)
    began = f" on {facts['started_at']:%Y-%m-%d at %H:%M}" if facts["started_at"] else ""
    lines = [
        f"{counted(prompts, 'prompt')} led to {counted(facts['runs'], 'subagent run')}.",
        f"Session {facts['session_id']} began in {facts['project'] or 'an unknown project'}{began}.",
    ]
    if facts["turns"]:
        left_out = f", leaving out {counted(unpriced, 'unpriced turn')}" if unpriced else ""
        lines.append(f"Cost of its {counted(facts['turns'], 'turn')}: {usd(facts['cost_usd'])}{left_out}.")
    if unrecorded:
        lines.append(f"No transcript for {counted(unrecorded, 'run')}: cost and tool calls are missing or incomplete.")
    for peak in peaks(whole).iter_rows(named=True):
        depth = f", nested {peak['max_depth']} deep" if (peak["max_depth"] or 0) > 1 else ""
        outcomes = whole.sql("""
            select count(*) || ' ' || outcome from agents where origin <> 'internal'
            group by outcome order by count(*) desc, outcome""")
        lines.append(
            f"Up to {peak['peak_concurrency']} ran at once{depth}. Outcomes: {listed(outcomes.to_series().to_list())}."
        )
    if refused := [f"{reason} ({count})" for reason, count, _ in refusals(whole).rows()]:
        lines.append(f"Calls refused: {listed(refused)}.")
    return Answer("\n".join(lines))


def _one_session(scope: Scope, session: str | None) -> Scope:
    chosen = scope.known("session_id", session) or tuple(_busiest(scope, 1, is_priced=False)["session_id"])
    if not chosen:
        return scope
    return Scope(scope.db, scope.timezone, scope.week_start, session_id=chosen)


def _tree(whole: Scope) -> Frame:
    import polars as pl

    runs = whole.sql("""
        select run_id, parent_run_id, if(origin = 'internal', '(internal)', coalesce(agent_type, '(unknown)'))
                   as agent_type,
               task_label, origin, is_background, outcome, started_at, last_seen_at, turns, cost_usd, tree_cost_usd
        from agents order by started_at, run_id""")
    known = set(runs["run_id"])
    children = defaultdict(list)
    for run_id, parent in runs.select("run_id", "parent_run_id").rows():
        children[parent if parent in known else None].append(run_id)
    places: list[tuple[int, int, int, str]] = []
    waiting = [(0, 1, run_id) for run_id in reversed(children[None])]
    while waiting:
        parent_position, level, run_id = waiting.pop()
        places.append((len(places) + 1, parent_position, level, run_id))
        waiting += [(len(places), level + 1, child) for child in reversed(children[run_id])]
    schema = {"position": pl.Int64, "parent_position": pl.Int64, "level": pl.Int64, "run_id": pl.String}
    return pl.DataFrame(places, schema=schema, orient="row").join(runs, "run_id", maintain_order="left")
