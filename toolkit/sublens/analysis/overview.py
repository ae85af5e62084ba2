"""What is in the database?"""

from pathlib import Path

from sublens import places
from sublens.analysis.scope import Frame, Scope
from sublens.display import Answer
from sublens.errors import SublensError
from sublens.text import counted, did_you_mean

_PUBLIC = "database_name = 'archive' and schema_name = 'main' and not internal"


def summary(scope: Scope) -> Answer:
    """What is selected: the counts, the days they span and the filters."""
    found = scope.sql("""
        with times as (select started_at as seen_at from turns union all select sent_at from prompts)
        select count(*) as session_count, count(distinct project) as project_count,
               count(distinct member) as member_count, (select count(*) from prompts) as prompt_count,
               (select count(*) from turns) as turn_count, (select count(*) from delegations) as delegation_count,
               (select [min(seen_at), max(seen_at)]::date[] from times) as span
        from sessions""").row(0, named=True)
    filters = [
        f"{name} {', '.join(value) if isinstance(value, tuple) else value}"
        for name in ("since", "until", "project", "agent_type", "member", "session_id")
        if (value := getattr(scope, name))
    ]
    first, last = found["span"]
    if found["session_count"] or first:
        lines = [
            ", ".join(counted(found[f"{noun}_count"], noun) for noun in ("session", "prompt", "turn", "delegation")),
            (f"From {first} to {last} ({scope.timezone.key}), in " if first else "In ")
            + counted(found["project_count"], "project")
            + (f", from {counted(found['member_count'], 'member')}." if found["member_count"] > 1 else "."),
        ]
    else:
        lines = ["Nothing matches the filters." if filters else "Nothing is loaded yet. Run: sublens load"]
    if filters:
        lines.append(f"Filters: {'; '.join(filters)}.")
    if is_sample(scope):
        lines.append("This is the synthetic sample, not your own data.")
    return Answer("\n".join(lines))


def is_sample(scope: Scope) -> bool:
    """Whether the synthetic sample was loaded into this database."""
    sample = places.sample_folder().resolve()
    return any(Path(path) == sample for path in scope.sql("select path from _facts.sources")["path"])


def tables(scope: Scope) -> Frame:
    """The tables that `sql` can query, and what one row of each is."""
    return scope.sql(f"""
        select view_name as "table", column_count as columns, comment as description
        from duckdb_views() where {_PUBLIC} order by view_name""")


def columns(scope: Scope, table: str) -> Frame:
    """A table's columns, with their types and meanings.

    usage.columns("delegations")
    """
    found = scope.sql(
        f"""select column_name as "column",
                   replace(lower(data_type), 'timestamp with time zone', 'timestamptz') as type, comment as description
            from duckdb_columns() where {_PUBLIC} and table_name = lower($name) order by column_index""",
        name=table,
    )
    if found.is_empty():
        raise SublensError(f"No table {table!r}. {did_you_mean(table, tables(scope)['table'])}")
    return found
