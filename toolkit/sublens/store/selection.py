"""Which stored rows belong to some sessions and a period. Export and forget share it."""

from datetime import datetime
from typing import NamedTuple

from sublens.store.connection import Connection
from sublens.store.quoting import literal


class Selection(NamedTuple):
    # A condition on the columns of `sessions`.
    sessions: str
    since: datetime | None
    # The first moment that is left out.
    until: datetime | None

    def during(self, start: str, end: str | None = None) -> str:
        bounds = [f"{end or start} >= {literal(self.since)}"] if self.since else []
        bounds += [f"{start} < {literal(self.until)}"] if self.until else []
        return " and ".join(bounds) or "true"


# Conditions on the temporary tables below.
IN_RUN = "thread_id in (from chosen_runs)"
TOUCHED = "(select thread_id from chosen_sessions)"
WHOLE = "(select thread_id from chosen_sessions where is_whole)"


def choose(connection: Connection, selection: Selection) -> dict[str, str]:
    """A condition for each table of work. A run that reaches into the period is taken whole."""

    def on_main_thread(time: str) -> str:
        return f"thread_id in (from main_threads) and {selection.during(time)}"

    connection.execute(f"""
        create temp table main_threads as select thread_id from _derived.sessions where {selection.sessions};
        create temp table runs_in_period as
            select run_id, session_id, tool_use_id from _derived.runs
            where {selection.during("started_at", "coalesce(last_at, started_at)")}
              and session_id in (select session_id from _derived.sessions where thread_id in (from main_threads));
        create temp table chosen_runs as select thread_id from _derived.threads semi join runs_in_period using (run_id);
        create temp table chosen_calls as
            select tool_use_id from _facts.calls
            where {on_main_thread("called_at")} or {IN_RUN} or tool_use_id in (select tool_use_id from runs_in_period);
        create temp table chosen_sessions as
            with work as (
                select thread_id, started_at as seen_at from _facts.turns
                union all select thread_id, sent_at from _facts.prompts
                union all select thread_id, started_at from _derived.sessions
            )
            select s.thread_id, s.session_id, bool_and({selection.during("seen_at")}) as is_whole
            from work join _derived.threads t using (thread_id) join _derived.sessions s using (session_id)
            where s.thread_id in (from main_threads)
            group by all
            having bool_or({selection.during("seen_at")}) or s.session_id in (select session_id from runs_in_period)""")
    turns = f"({on_main_thread('started_at')}) or {IN_RUN}"
    return {
        "prompts": on_main_thread("sent_at"),
        "turns": turns,
        "tool_calls": f"turn_id in (select turn_id from _facts.turns where {turns})",
        "calls": "tool_use_id in (from chosen_calls)",
        "call_results": f"""tool_use_id in (from chosen_calls) or {IN_RUN}
            or workflow_id in (select workflow_id from _facts.threads where {IN_RUN})""",
        "endings": f"""{IN_RUN} or thread_id in (
            select teammate_thread_id from _facts.call_results semi join chosen_calls using (tool_use_id))""",
    }
