import polars as pl
import pytest

import sublens
from builders import Transcript
from sublens import charts
from sublens.charts.theme import to_svg


def test_counts_equal_what_the_sample_planted(sample, truth):
    totals = truth["totals"]
    for by in ("agent_type", "outcome", "trigger", "depth"):
        counted = {str(name): count for name, count, _ in sample.delegations(by=by).rows()}
        assert counted == totals[f"delegations_by_{by.removesuffix('_type')}"]
    assert (
        sample.delegations(by="mode").filter(mode="background")["delegations"].item()
        == totals["background_delegations"]
    )
    assert sorted(sample.refusals()["refusals"]) == sorted(totals["refusals_by_reason"].values())
    assert dict(sample.tools(by="tool")["tool", "calls"].rows()) == totals["tool_calls_by_tool"]


@pytest.mark.parametrize("by", [None, "week", "project", "member", "session_id"])
def test_every_split_adds_up(sample, truth, by):
    rate = sample.delegation_rate(by=by)
    assert rate["prompts"].sum() == truth["totals"]["prompts"]
    assert rate["delegations"].sum() == truth["totals"]["delegations"]
    assert sample.run_outcomes(by=by)["runs"].sum() == sample.sql("from agents").height


def test_a_prompt_counts_once_and_on_its_own_day(claude):
    main = Transcript(claude, at="2026-12-01T23:59:50Z")
    main.user("Hello")
    main.reply()
    main.user("Look twice")
    main.clock.tick(60)
    main.delegate("Explore")
    main.delegate("Plan")
    main.save()
    usage = sublens.load()

    def counts(scope, by=None):
        return scope.delegation_rate(by)["prompts", "delegating_prompts", "delegations", "delegating_share"].rows()

    assert counts(usage) == [(2, 1, 2, 0.5)]
    assert counts(usage, "day") == [(2, 1, 0, 0.5), (0, 0, 2, None)]
    assert counts(usage.where(until="2026-12-01")) == [(2, 1, 0, 0.5)]
    assert counts(usage.where(agent_type="Plan")) == [(2, 1, 1, 0.5)]
    assert usage.delegation_answer().startswith("50% of prompts led to a delegation: 1 of 2.")


@pytest.mark.parametrize(("version", "limit"), [("2.1.100", 1), ("2.1.172", 5), ("2.1.218", 1), ("2.1.358", 3)])
def test_peaks_count_overlapping_runs_only(claude, version, limit):
    main = Transcript(claude, version=version)
    main.user("Go")
    main.delegate("Explore")
    call = main.call("Plan")
    parent = main.subagent(meta={"agentType": "Plan", "toolUseId": call})
    parent.delegate("Explore")
    parent.reply()
    main.result(call, "Report.", {"status": "completed", "agentId": parent.agent_id})
    main.save()

    assert sublens.load().peaks(by=None).rows() == [(3, 2, 20, 2, limit)]


def test_context_duration_and_errors_of_one_run(claude):
    main = Transcript(claude)
    main.user("Go")
    call = main.call("Explore")
    child = main.subagent(meta={"agentType": "Explore", "toolUseId": call})
    child.result(child.tool("Read"))
    child.result(child.tool("Read"), error=True)
    child.tool("Read")
    report = [{"type": "text", "text": "x" * 400}]
    child.reply(*report, usage={"cache_read_input_tokens": 5000})
    main.result(call, report, {"status": "completed", "agentId": child.agent_id, "content": report})
    main.result(main.call("Plan"), "Report.", {"status": "completed", "agentId": "a0000000000000fff"})
    main.save()
    usage = sublens.load()

    assert usage.context_kept_out().rows() == [("Explore", 1, 1, 5000, 100, 4900), ("Plan", 1, 0, None, None, None)]
    explore = usage.where(agent_type="Explore")
    assert explore.durations()["median_seconds"].to_list() == [6]
    assert explore.tools()["tool", "calls", "errors", "error_rate"].rows() == [("Read", 3, 1, 0.5)]
    assert usage.run_tool_calls()["is_error"].to_list() == [False, True, None]


@pytest.mark.parametrize(
    ("name", "by"),
    [
        *((name, by) for name in ("delegation_rate", "delegations") for by in (None, "day", "session_id")),
        ("delegations", ["agent_type", "week"]),
        ("durations", "agent_type"),
        ("peaks", "session_id"),
        ("context_kept_out", "agent_type"),
        ("tools", ["run_id", "tool"]),
        ("tools", "tool"),
    ],
)
def test_charts_draw_any_grouping_and_say_when_there_is_nothing(sample, name, by):
    def drawn(scope):
        return to_svg(getattr(charts, name)(getattr(scope, name)(by=by)))

    assert "in this selection" not in drawn(sample)
    assert "in this selection" in drawn(sample.where(until="2020-01-01"))


def test_a_chart_says_when_it_leaves_groups_out():
    frame = pl.DataFrame({"agent_type": [f"翻訳{n}" for n in range(60)], "delegations": range(1, 61)})
    assert "40 of 60" in charts.delegations(frame).to_dict()["title"]["subtitle"]


@pytest.mark.parametrize("name", ["delegation_rate", "delegations", "cost"])
def test_a_chart_over_time_draws_a_single_day(sample, name):
    day = sample.where("2026-12-21", "2026-12-21")
    assert ">2026-12-21<" in to_svg(getattr(charts, name)(getattr(day, name)(by="week")))
