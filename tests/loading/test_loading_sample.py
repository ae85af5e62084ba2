"""The loader finds what the sample's generator counted."""

import pytest

from loading.scenarios import repeated_keys


def test_keys_are_unique(sample):
    assert repeated_keys(sample) == []


def test_totals(sample, truth):
    found = sample.sql("""
        select (select count(*) from sessions) as sessions, (select count(*) from prompts) as prompts,
               (select count(*) from prompts where is_scripted) as scripted_prompts,
               (select count(*) from tool_calls) as tool_calls, (select count(*) from delegations) as delegations,
               (select count(*) from agents where is_background) as background_delegations,
               (select sum(client_cost_usd) from sessions) as client_cost_usd,
               count(*) as responses, sum(cost_usd) as cost_usd
        from turns""").row(0, named=True)
    assert found == pytest.approx({name: truth["totals"][name] for name in found})


def test_tokens(sample, truth):
    expected = truth["totals"]["tokens"]
    sums = ", ".join(f"sum({name}_tokens) as {name}" for name in expected)
    assert sample.sql(f"select {sums} from turns").row(0, named=True) == expected


@pytest.mark.parametrize(
    ("total", "query"),
    [
        ("cost_usd_by_week", "select strftime(started_at, '%G-W%V'), sum(cost_usd) from turns"),
        ("tool_calls_by_tool", "select tool, count(*) from tool_calls"),
        ("delegations_by_trigger", "select trigger, count(*) from delegations"),
        ("delegations_by_outcome", "select outcome, count(*) from delegations"),
        ("delegations_by_agent", "select agent_type, count(*) from delegations"),
        (
            "delegations_by_depth",
            "select (coalesce(depth, 0) + 1)::text, count(*) from delegations left join agents a "
            "on a.run_id = caller_run_id",
        ),
    ],
)
def test_breakdowns(sample, truth, total, query):
    assert dict(sample.sql(f"{query} group by all").iter_rows()) == pytest.approx(truth["totals"][total])


def test_costs_agree_between_tables(sample):
    by_turn, by_run, by_tree = sample.sql("""
        select (select sum(cost_usd) from turns where run_id is not null),
               sum(cost_usd), sum(tree_cost_usd) filter (parent_run_id is null)
        from agents""").row(0)
    assert by_run == pytest.approx(by_turn)
    assert by_tree == pytest.approx(by_turn)


def test_it_has_no_problem_and_no_drift(sample):
    assert sample.sql("select problem from load_problems union all select message from format_drift").is_empty()
