import pytest

import sublens
from builders import Transcript
from report.report_history import data, work

MONDAYS = ("2025-03-03T10:00:00Z", "2025-03-10T10:00:00Z")
A_DOLLAR_OR_MORE = {"usage": {"output_tokens": 200_000}, "model": "claude-sonnet-4-5"}


def test_a_member_who_sent_nothing_is_missing_and_no_fall(tmp_path):
    for member, mondays, until in (
        ("steady", MONDAYS, "2025-03-16"),
        ("silent", MONDAYS[:1], "2025-03-09"),
        ("idle", ("2025-02-03T10:00:00Z",), "2025-03-16"),
    ):
        for monday in mondays:
            work(tmp_path / member, monday, **A_DOLLAR_OR_MORE)
        own = sublens.load(tmp_path / member, db=tmp_path / f"{member}.duckdb")
        own.where(until=until).export(tmp_path / f"{member}.zip", member=member)
    team = sublens.load(*tmp_path.glob("*.zip"))

    found = data(team, "2025-W11")
    members = {row["member"]: (row["coverage"], row["prompts"]) for row in found["tables"]["members"]}
    assert members == {"steady": ("full", 1), "idle": ("full", 0), "silent": ("missing", None)}
    assert found["comparison"]["members"] == 2
    assert found["comparison"]["previous"] == found["comparison"]["current"]
    assert [row["prompts"] for row in found["tables"]["trend"][-2:]] == [1, 1]
    assert found["findings"] == []
    assert found["notes"] == ["Missing, with no data for this period: silent."]
    assert data(team.where(member="silent"), "2025-W11")["headline"] is None


@pytest.mark.parametrize(("failures", "kinds"), [(1, []), (15, ["failures"])])
def test_failures_are_a_finding_only_if_they_clearly_rose(claude, failures, kinds):
    for number in range(20):
        work(claude, MONDAYS[0])
        main = Transcript(claude, at=MONDAYS[1])
        main.user("Go")
        call = main.call("Explore")
        limit = {"turnLimit": 5} if number < failures else {}
        main.result(call, "Report.", {"status": "completed", "agentId": f"a{number:016x}"} | limit)
        main.save()

    assert [finding["kind"] for finding in data(sublens.load(), "2025-W11")["findings"]] == kinds


def test_an_unknown_cost_is_not_shown_as_zero(claude):
    work(claude, MONDAYS[0])
    work(claude, MONDAYS[1], model="mystery-1")

    report = sublens.load().report("2025-W11")
    assert report.contents.headline["subagent_cost_usd"] is None
    assert "| Cost of subagents | **unknown** |" in report.to_markdown()
    assert "mystery-1" in report.to_markdown().partition("## Gaps")[2]
    assert "Costs are lower bounds" in report.to_markdown().partition("## Findings")[0]
