"""A database and the filters that every question about it shares."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, Self, TypeAlias, TypeVar
from zoneinfo import ZoneInfo

from sublens import periods
from sublens.errors import SublensError
from sublens.settings import read_settings, settings_file
from sublens.store.connection import kept_open
from sublens.store.query import query_frame
from sublens.store.quoting import literal, literals
from sublens.text import did_you_mean

if TYPE_CHECKING:
    import polars as pl

Frame: TypeAlias = "pl.DataFrame"
Names: TypeAlias = str | Sequence[str]
P = ParamSpec("P")
T = TypeVar("T")

_OF_SESSION = ("project", "member", "session_id")
_OF_RUN = (*_OF_SESSION, "agent_type")
# For each table, the column that places a row in time, and the filters that apply to it.
_FILTERED = {
    "sessions": (None, _OF_SESSION),
    "prompts": ("sent_at", _OF_SESSION),
    "turns": ("started_at", _OF_RUN),
    "tool_calls": ("called_at", _OF_RUN),
    "agents": ("started_at", _OF_RUN),
    "delegations": ("called_at", _OF_RUN),
    "offers": ("sent_at", _OF_RUN),
    "descriptions": (None, ("agent_type",)),
    "definitions": (None, ("agent_type", "member")),
    "members": (None, ("member",)),
}
_UNPRICED = {"turns": "_derived.unpriced_turns", "agents": "_derived.runs"}
_KNOWN_VALUES = {
    "project": "select distinct project from _derived.sessions",
    "member": "select member from archive.main.members",
    "session_id": "select session_id from _derived.sessions",
    "agent_type": "select agent_type from _facts.names union select agent_type from _derived.runs",
}


@dataclass(frozen=True, repr=False)
class Scope:
    db: Path
    timezone: ZoneInfo
    # 0 for Monday.
    week_start: int = 0
    since: date | None = None
    until: date | None = None
    project: tuple[str, ...] = ()
    agent_type: tuple[str, ...] = ()
    member: tuple[str, ...] = ()
    session_id: tuple[str, ...] = ()

    @classmethod
    def of(cls, db: Path) -> Self:
        """All of a database, in the time zone and week of the user's settings."""
        settings = read_settings()
        try:
            return cls(db, periods.zone(settings.timezone), periods.weekday(settings.week_start))
        except SublensError as error:
            raise SublensError(f"{settings_file()}: {error}") from None

    def where(
        self,
        since: periods.Day | None = None,
        until: periods.Day | None = None,
        project: Names | None = None,
        agent_type: Names | None = None,
        *,
        member: Names | None = None,
        session_id: Names | None = None,
        timezone: str | None = None,
        week_start: str | None = None,
    ) -> Self:
        """The same data with filters that apply to every method, `sql` included.

        `since` and `until` are inclusive days in the time zone, such as "2026-12-21", "yesterday" or "30d".
        `project`, `agent_type`, `member` and `session_id` take one name or a list; the start of a session id
        is enough. A filter that is given replaces the earlier one of its kind.

            usage.where(since="2026-12-01", project="shop").cost(by="agent_type")
        """
        zone = periods.zone(timezone) if timezone else self.timezone
        scope = replace(
            self,
            timezone=zone,
            week_start=periods.weekday(week_start) if week_start else self.week_start,
            since=self.since if since is None else periods.parse_day(since, zone),
            until=self.until if until is None else periods.parse_day(until, zone),
            project=self.known("project", project) or self.project,
            agent_type=self.known("agent_type", agent_type) or self.agent_type,
            member=self.known("member", member) or self.member,
            session_id=self.known("session_id", session_id) or self.session_id,
        )
        if scope.since and scope.until and scope.since > scope.until:
            raise SublensError(f"The period ends ({scope.until}) before it starts ({scope.since}).")
        return scope

    def sql(self, query: str, **parameters: object) -> Frame:
        """Runs DuckDB SQL on the filtered tables and returns a polars frame. `$name` takes a keyword's value.

        usage.sql("select tool, count(*) from tool_calls where agent_type = $agent group by all", agent="Explore")

        `archive.main.turns` and its like are the tables without the filters.
        """
        mentioned = set(re.findall(r"(?:archive\.main\.|_facts\.|_derived\.)?\w+", query.lower()))
        filters = {name: condition for name in _FILTERED if name in mentioned and (condition := self._condition(name))}
        return query_frame(self.db, query, parameters, self.timezone.key, filters)

    def known(self, column: str, names: Names | None) -> tuple[str, ...]:
        """The names as the data spells them. One that is not there is an error that suggests the nearest."""
        wanted = as_list(names)
        if not wanted:
            return ()
        values = set(self.sql(_KNOWN_VALUES[column]).to_series().drop_nulls())
        return tuple(_spelling(column, name, values) for name in wanted)

    def grouping(self, by: Names | None, dimensions: Mapping[str, str], time: str | None = None) -> dict[str, str]:
        """The SQL for each name in `by`. With a `time` column, day, week and month are on offer too."""
        if time:
            shift = self.week_start
            day = f"{time}::date"
            week = f"{day} - ((isodow({day}) + {6 - shift}) % 7)::integer"
            dimensions = {
                **dimensions,
                "day": day,
                "week": week,
                "month": f"date_trunc('month', {day})::date",
            }
        for name in as_list(by):
            if name not in dimensions:
                raise SublensError(f"Cannot group by {name!r}. {did_you_mean(name, dimensions)}")
        return {name: dimensions[name] for name in as_list(by)}

    def bounds(self) -> tuple[datetime | None, datetime | None]:
        """The period's first moment, and the first one after it."""
        start = periods.day_start(self.since, self.timezone) if self.since else None
        return start, periods.day_start(self.until + timedelta(days=1), self.timezone) if self.until else None

    def in_period(self, column: str) -> str:
        """The condition that `since` and `until` put on a column; empty if they put none."""
        limits = zip((">=", "<"), self.bounds(), strict=True)
        return " and ".join(f"{column} {sign} {literal(moment)}" for sign, moment in limits if moment)

    def where_sql(self, *columns: str) -> str:
        """The condition that the filters put on these columns; empty if they put none."""
        return " and ".join(f"{name} in ({literals(values)})" for name in columns if (values := getattr(self, name)))

    def unpriced(self, table: str) -> str:
        """The filtered rows of `turns` or `agents` without costs, which take much of a query's time."""
        return f"(from {_UNPRICED[table]} where {self._condition(table) or 'true'})"

    def _condition(self, table: str) -> str:
        time, columns = _FILTERED[table]
        conditions = [self.where_sql(*columns)]
        if time:
            conditions.append(self.in_period(time))
        elif table == "sessions" and (self.since or self.until):
            # A session that began earlier counts if it was at work in the period.
            conditions.append(f"""({self.in_period("started_at")} or session_id in (
                select session_id from _derived.threads where thread_id in (
                    select thread_id from _facts.turns where {self.in_period("started_at")}
                    union select thread_id from _facts.prompts where {self.in_period("sent_at")})))""")
        return " and ".join(filter(None, conditions))


def in_one_reading(question: Callable[Concatenate[Scope, P], T]) -> Callable[Concatenate[Scope, P], T]:
    """For a quick question with several queries: opening the file again costs each a quarter of its time."""

    @wraps(question)
    def ask(scope: Scope, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        with kept_open(scope.db):
            return question(scope, *arguments, **keywords)

    return ask


def as_list(names: Names | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names if names is not None else ())


def selected(grouping: Mapping[str, str]) -> str:
    """The start of a select list, with its trailing comma."""
    return "".join(f'{sql} as "{name}", ' for name, sql in grouping.items())


def ordering(grouping: Iterable[str], measure: str) -> str:
    """Time first, then the largest measure, with the names as a tie-break."""
    names = [f'"{name}"' for name in grouping]
    return ", ".join(
        [
            *(name for name in names if name in ('"day"', '"week"', '"month"', '"depth"')),
            f"{measure} desc",
            *names,
        ]
    )


def _spelling(column: str, name: str, values: set[str]) -> str:
    if name in values:
        return name
    alike = [v for v in values if v.lower() == name.lower() or (column == "session_id" and v.startswith(name))]
    if len(alike) == 1:
        return alike[0]
    raise SublensError(f"No {column} {name!r} in the data. {did_you_mean(name, alike or values)}")
