"""Which days a report is about, and which it compares them with."""

import re
import unicodedata
from dataclasses import dataclass, replace
from datetime import date, timedelta

from sublens import periods
from sublens.analysis.cost_change import cost_change
from sublens.analysis.scope import Scope
from sublens.errors import SublensError

TREND_WEEKS = 8
DAY, WEEK = timedelta(days=1), timedelta(days=7)


@dataclass(frozen=True)
class Period:
    since: date
    until: date
    previous_since: date
    previous_until: date
    # The ISO name, if the period is one week.
    week: str | None
    is_partial: bool
    # Whether it stands in for the last complete week, which was empty.
    is_fallback: bool = False

    @property
    def name(self) -> str:
        return self.week or f"{self.since}_{self.until}"

    @property
    def previous(self) -> tuple[date, date]:
        return self.previous_since, self.previous_until


def choose_period(scope: Scope, week: periods.Day | None) -> Period:
    """The week asked for, else the scope's own days, else the last complete week or the latest with data."""
    today = periods.parse_day("today", scope.timezone)
    if week is not None and (scope.since or scope.until):
        raise SublensError("Give either a week or since and until, not both.")
    if week is not None:
        return _week_of(scope, _day_in(week, scope), today)
    if scope.since or scope.until:
        until = scope.until or max(today, scope.since or today)
        return _between(scope, scope.since or until - WEEK + DAY, until, today)
    last = _week_of(scope, today - WEEK, today)
    if _last_active_day(scope.where(last.since, last.until)) or not (latest := _last_active_day(scope)):
        return last
    return replace(_week_of(scope, latest, today), is_fallback=True)


def trend_weeks(scope: Scope, period: Period) -> list[date]:
    """The first days of the weeks that lead up to the period's end."""
    last = _week_start(scope, period.until)
    return [last - WEEK * back for back in reversed(range(TREND_WEEKS))]


def _day_in(week: periods.Day, scope: Scope) -> date:
    text = unicodedata.normalize("NFKC", str(week)).strip()
    try:
        if parts := re.fullmatch(r"([12]\d{3})-?[Ww](\d\d?)", text):
            return date.fromisocalendar(int(parts[1]), int(parts[2]), 1)
        return periods.parse_day(week, scope.timezone)
    except (ValueError, SublensError):
        raise SublensError(
            f"There is no week {text!r}. Give an ISO week such as 2026-W52, or any day in it such as 2026-12-21."
        ) from None


def _week_start(scope: Scope, day: date) -> date:
    return day - DAY * ((day.weekday() - scope.week_start) % 7)


def _week_of(scope: Scope, day: date, today: date) -> Period:
    since = _week_start(scope, day)
    return _between(scope, since, since + WEEK - DAY, today)


def _between(scope: Scope, since: date, until: date, today: date) -> Period:
    if since == _week_start(scope, since) and until == since + WEEK - DAY:
        monday = since + DAY * (-since.weekday() % 7)
        week, previous_since = f"{monday:%G-W%V}", since - WEEK
    else:
        week, previous_since = None, cost_change(scope.where(since, until))["before_since"].item()
    is_partial = since <= today <= until
    previous_until = min(since - DAY, previous_since + (today - since)) if is_partial else since - DAY
    return Period(since, until, previous_since, previous_until, week, is_partial)


def _last_active_day(scope: Scope) -> date | None:
    day: date | None = scope.sql("""
        select greatest((select max(started_at) from turns),
                        (select max(sent_at) from prompts where not is_local))::date
    """).item()
    return day
