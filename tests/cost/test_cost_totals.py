import random

import polars as pl
import pytest
from pytest import approx

from builders import Transcript
from sublens import SublensError
from sublens.analysis.billing import TURN_DIMENSIONS

DIMENSIONS = [*TURN_DIMENSIONS, "token_class", "day", "week", "month"]
MODELS = ["claude-opus-5-6", "claude-sonnet-5-6", "claude-haiku-5-5", "claude-haiku-4-5-20251001", "mystery"]
PARTS = ["runs_usd", "size_usd", "mix_usd", "price_usd"]


def random_history(claude, chance):
    def answer():
        usage = {name: chance.randrange(90_000) for name in ("input_tokens", "cache_read_input_tokens")}
        usage |= {"cache_creation_input_tokens": chance.choice([0, 5000]), "speed": chance.choice(["fast", "standard"])}
        usage |= {"server_tool_use": {"web_search_requests": chance.randrange(2)}}
        return {"model": chance.choice(MODELS), "usage": usage, "stop": chance.choice(["end_turn", None])}

    def work(thread, depth):
        for _ in range(chance.randrange(3 - depth)):
            work(thread.delegate(chance.choice(["Explore", "reviewer", "翻訳"]), **answer()), depth + 1)
        thread.clock.tick(chance.randrange(20_000))
        thread.reply(**answer())

    for day in range(1, 15):
        session = Transcript(claude, at=f"2026-12-{day:02}T20:00:00Z", cwd=f"/home/dev/{chance.choice('ab')}")
        session.user(chance.choice(["Use the reviewer agent.", "Fix it."]))
        work(session, 0)
        session.subagent(chance.choice(["Warmup", "An agent with no call."])).reply(**answer())
        yield session


@pytest.mark.parametrize("seed", range(3))
def test_every_breakdown_adds_up(claude, load, seed):
    chance = random.Random(seed)
    usage = load(*random_history(claude, chance))
    week = usage.where("2026-12-08", "2026-12-14", timezone=chance.choice(["UTC", "Asia/Tokyo"]))
    total = week.cost().row(0, named=True)
    assert 0 < total["unpriced_turns"] < total["turns"]
    for by in [*DIMENSIONS, *(chance.sample(DIMENSIONS, 3) for _ in range(4))]:
        rows = week.cost(by)
        counts = [] if "token_class" in by else ["turns", "unpriced_turns", "unfinalised_turns"]
        for column in ["cost_usd", "cost_share", "tokens", *counts]:
            assert rows[column].sum() == approx(total[column]), (by, column)

    trees = usage.sql("select sum(tree_cost_usd) from agents where parent_run_id is null").item()
    main = usage.cost("thread").filter(thread="(main thread)")["cost_usd"].item()
    assert main + trees == approx(usage.cost()["cost_usd"].item())
    assert usage.cost_per_run(None)["tree_cost_usd"].item() == approx(trees)

    for by in (None, "agent_type", ["project", "member"]):
        changes = week.cost_change(by)
        assert changes["after_usd"].sum() == approx(total["cost_usd"])
        known = changes.drop_nulls("change_usd")
        assert known.height
        assert known.select(pl.sum_horizontal(PARTS)).to_series().to_list() == approx(known["change_usd"].to_list())


def test_the_sample_costs_what_its_generator_counted(sample, truth):
    totals = truth["totals"]
    assert sample.cost("week")["cost_usd"].to_list() == approx(list(totals["cost_usd_by_week"].values()))
    assert dict(sample.cost("token_class").select("token_class", "tokens").iter_rows()) == totals["tokens"]
    checked = sample.reconciliation(None).row(0, named=True)
    assert checked["remainder_usd"] == approx(totals["client_cost_usd"] - totals["cost_usd"])


def test_what_is_left_out_stays_in_the_rows_and_is_told(session, load):
    session.delegate("stranger", model="mystery")
    session.reply(stop=None)
    session.result(session.call("lost"), details={"status": "completed", "agentId": "a1"})
    usage = load(session)
    assert usage.cost("agent_type").select("agent_type", "cost_usd", "unpriced_turns", "unfinalised_turns").rows() == [
        ("(main thread)", approx(0.0009), 0, 1),
        ("stranger", None, 1, 0),
    ]
    assert usage.cost("token_class")["is_lower_bound"].all()
    unpriced, lost, unfinalised = usage.cost_notes()
    assert "1 turn with 110 of 440 tokens" in unpriced and "mystery" in unpriced and "prices.toml" in unpriced
    assert "1 run whose transcript is missing" in lost
    assert "1 of 4 turns" in unfinalised
    assert "at least $0.0009" in usage.cost_answer()
    assert usage.where(agent_type="stranger").cost()["cost_usd"].item() is None
    assert usage.where(agent_type="stranger").cost_answer().startswith("The cost is unknown.")


def test_a_run_that_began_before_the_period_keeps_its_outcome_and_trigger(claude, load):
    session = Transcript(claude, at="2026-12-01T23:59:00Z")
    session.user("Fix it.")
    child = session.delegate("Explore")
    child.clock.tick(120)
    child.reply()
    rows = load(session).where(since="2026-12-02").cost(["trigger", "outcome"])
    assert rows.select("trigger", "outcome", "turns").rows() == [("auto", "completed", 1)]


def test_runs_own_and_tree_costs(session, load):
    outer = session.delegate("planner")
    outer.delegate("planner").delegate("Explore", usage={"input_tokens": 5000, "output_tokens": 0})
    session.delegate("Explore", model="mystery")
    usage = load(session)
    columns = ("agent_type", "runs", "measured_runs", "median_usd", "cost_usd", "tree_cost_usd")
    assert usage.cost_per_run().select(columns).rows() == [
        approx(("Explore", 2, 1, 0.01, 0.01, 0.01)),
        approx(("planner", 2, 2, 0.0006, 0.0012, 0.0112)),
    ]
    assert usage.dearest_runs(2)["tree_cost_usd"].to_list() == approx([0.0112, 0.0106])
    assert usage.dearest_sessions().select("cost_usd", "subagent_share").row(0) == approx((0.0118, 112 / 118))
    with pytest.raises(SublensError, match="limit"):
        usage.dearest_runs(0)


def test_a_fork_starts_from_the_cache_and_a_fresh_agent_fills_it(session, load):
    session.delegate("fork", usage={"input_tokens": 0, "cache_read_input_tokens": 10_000})
    fresh = session.delegate("Explore", usage={"input_tokens": 0, "cache_creation_input_tokens": 10_000})
    fresh.reply(usage={"input_tokens": 0, "cache_read_input_tokens": 30_000})
    usage = load(session)
    assert usage.startup_cost().select("start", "cache_hit_rate", "startup_usd").rows() == [
        approx(("fresh", 0, 0.025)),
        approx(("fork", 1, 0.001)),
    ]
    assert usage.cache_use().row(0)[:5] == approx(("Explore", 0.75, 40_000, 0.003, 0.025))


def test_reconciliation_takes_whole_sessions_at_list_prices(claude, load, own_prices):
    own_prices("discount = 0.5")
    sessions = [Transcript(claude, at="2026-12-01T23:59:00Z") for _ in range(3)]
    for session, model in zip(sessions, ["claude-sonnet-5-6", "mystery", "claude-sonnet-5-6"], strict=True):
        session.reply(model=model)
        session.clock.tick(120)
        session.reply()
    for start, session in enumerate(sessions[:2], 1):
        session.line("cost-state", totalCostUSD=0.001, startTime=start)
    usage = load(*sessions).where(since="2026-12-02")
    assert usage.reconciliation(None).row(0) == approx((3, 1, 0.001, 0.0006, 0.0004, 0.4))
    assert usage.reconciliation()["remainder_usd"].to_list() == approx([0.0004, None, None])
    assert "$0.0004 is billed work" in usage.reconciliation_answer()


def test_a_mistyped_grouping_suggests_the_nearest(sample):
    with pytest.raises(SublensError, match="Did you mean 'agent_type'"):
        sample.cost("agent")


def test_a_sessions_subagent_share_is_unknown_where_a_transcript_is_lost(session, load):
    session.delegate("Explore")
    session.children.clear()
    assert load(session).dearest_sessions().select("lost_runs", "subagent_share").row(0) == (1, None)
