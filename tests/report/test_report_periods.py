from datetime import UTC, date, datetime, timedelta

import pytest

import sublens
from report.report_history import data, work
from sublens.report.period import choose_period


@pytest.mark.parametrize(
    ("zone", "week", "first_moment", "last_moment"),
    [
        ("UTC", "2020-W53", "2020-12-28T00:00:00Z", "2021-01-03T23:59:59Z"),
        ("Asia/Tokyo", "2025-W01", "2024-12-29T15:00:00Z", "2025-01-05T14:59:59Z"),
        # The clocks go forward, so this week has 167 hours.
        ("America/New_York", "2025-W10", "2025-03-03T05:00:00Z", "2025-03-10T03:59:59Z"),
    ],
)
def test_a_week_holds_its_first_and_last_second_and_no_other(claude, zone, week, first_moment, last_moment):
    first, last, second = datetime.fromisoformat(first_moment), datetime.fromisoformat(last_moment), timedelta(0, 1)
    for sent_at in (first - second, first, last, last + second):
        work(claude, (sent_at - second).isoformat(), agents=())

    found = data(sublens.load().where(timezone=zone), week)
    assert (found["period"]["week"], found["period"]["timezone"]) == (week, zone)
    assert [row["prompts"] for row in found["tables"]["trend"][-2:]] == [1, 2]
    assert found["headline"]["prompts"] == 2


@pytest.mark.parametrize(
    ("filters", "week", "expected"),
    [
        ({}, "2025w1", ("2025-W01", "2024-12-30", "2025-01-05", "2024-12-23", "2024-12-29")),
        ({}, date(2025, 1, 5), ("2025-W01", "2024-12-30", "2025-01-05", "2024-12-23", "2024-12-29")),
        ({"week_start": "sunday"}, "2025-W01", ("2025-W01", "2024-12-29", "2025-01-04", "2024-12-22", "2024-12-28")),
        ({"until": "2025-01-08"}, None, (None, "2025-01-02", "2025-01-08", "2024-12-26", "2025-01-01")),
        (
            {"since": "2025-03-01", "until": "2025-03-31"},
            None,
            (None, "2025-03-01", "2025-03-31", "2025-02-01", "2025-02-28"),
        ),
    ],
)
def test_the_period_and_the_one_before(sample, filters, week, expected):
    period = choose_period(sample.where(**filters), week)
    assert (period.week, *map(str, (period.since, period.until, *period.previous))) == expected


def test_the_default_is_the_last_complete_week_or_else_the_latest_with_data(claude):
    now = datetime.now(UTC)
    work(claude, "2025-03-05T10:00:00Z")
    fallen_back = data(sublens.load())
    assert fallen_back["period"]["week"] == "2025-W10"
    assert "latest week with data" in fallen_back["notes"][0]

    for days_ago in (7, 0):
        work(claude, (now - timedelta(days_ago)).strftime("%Y-%m-%dT00:00:00Z"))
    usage = sublens.load()
    period = choose_period(usage, None)
    assert (period.week, period.is_fallback, period.is_partial) == (f"{now - timedelta(7):%G-W%V}", False, False)

    this_week = usage.report("today")
    assert "partial week" in this_week.to_markdown()
    assert this_week.contents.period.previous_until == now.date() - timedelta(7)


def test_a_week_that_was_asked_for_stays_even_if_empty(claude):
    work(claude, "2025-03-05T10:00:00Z")
    usage = sublens.load()
    assert data(usage, "2025-W20")["headline"]["prompts"] == 0
    assert data(usage, "2024-W20")["headline"] is None


def test_an_empty_database_and_a_history_without_delegations(claude):
    assert "No activity is recorded" in sublens.load().report().to_html()
    work(claude, "2025-03-05T10:00:00Z", agents=())
    assert "Nothing was delegated" in sublens.load().report().to_html()
