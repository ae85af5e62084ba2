from datetime import date

import pytest
from pytest import approx

from builders import Transcript
from sublens import SublensError

PARTS = ("runs_usd", "size_usd", "mix_usd", "price_usd")
DOLLAR = {"input_tokens": 250_000, "output_tokens": 0}
OPUS = {"model": "claude-opus-5-6", "usage": DOLLAR}
DOUBLE = OPUS | {"usage": DOLLAR | {"input_tokens": 500_000}}


def test_each_cause_lands_in_its_own_part(claude, load):
    # For each agent: its runs in the second week, and the parts. In the first, each ran once for a dollar.
    cases = {
        "more": ([OPUS] * 3, (2, 0, 0, 0)),
        "bigger": ([DOUBLE], (0, 1, 0, 0)),
        "moved": ([OPUS | {"model": "claude-sonnet-5-6"}], (0, 0, -0.5, 0)),
        "fast": ([OPUS | {"usage": DOLLAR | {"speed": "fast"}}], (0, 0, 0, 1)),
        "both": ([DOUBLE] * 2, (1.5, 1.5, 0, 0)),
        "gone": ([], (-1, 0, 0, 0)),
        "steady": ([OPUS], (0, 0, 0, 0)),
        "unpriced": ([OPUS | {"model": "mystery"}], (None,) * 4),
    }
    before, after = Transcript(claude, at="2026-12-01T10:00:00Z"), Transcript(claude, at="2026-12-08T10:00:00Z")
    for agent, (runs, _) in cases.items():
        before.delegate(agent, **OPUS)
        for run in runs:
            after.delegate(agent, **run)
    after.delegate("new", **OPUS)
    changes = load(before, after).cost_change("agent_type").rows_by_key("agent_type", named=True, unique=True)
    for agent, (_, parts) in (cases | {"new": (None, (1, 0, 0, 0))}).items():
        assert tuple(changes[agent][part] for part in PARTS) == approx(parts), agent
    assert [changes[agent]["cause"] for agent in ("more", "bigger", "moved", "fast", "steady")] == [
        *("runs", "size", "mix", "price", None)
    ]
    assert (changes["unpriced"]["after_usd"], changes["unpriced"]["unpriced_turns"]) == (None, 1)


def test_it_finds_the_planted_cost_jump(sample, truth):
    story = truth["stories"]["cost_jump"]
    *_, before, after = story["cost_usd_by_week"].values()
    top = sample.cost_change("agent_type").row(0, named=True)
    assert (top["agent_type"], top["cause"], top["since"].isoformat()) == (story["agent"], "mix", story["date"])
    assert {"before": top["before_model"], "after": top["after_model"]} == story["model"]
    assert top["change_usd"] == approx(after - before)
    assert f"moved from {top['before_model']} to {top['after_model']}" in sample.cost_change_answer()


@pytest.mark.parametrize(
    ("period", "against", "earlier"),
    [
        (("2026-12-10", "2026-12-12"), None, (date(2026, 12, 7), date(2026, 12, 9))),
        (("2026-12-01", "2026-12-31"), None, (date(2026, 11, 1), date(2026, 11, 30))),
        (("2027-01-01", "2027-03-31"), None, (date(2026, 10, 1), date(2026, 12, 31))),
        (("2026-12-21", "2026-12-27"), ("2026-11-02", "2026-11-08"), (date(2026, 11, 2), date(2026, 11, 8))),
    ],
)
def test_the_period_to_compare_with(sample, period, against, earlier):
    change = sample.where(*period).cost_change(against=against).row(0, named=True)
    assert (change["before_since"], change["before_until"]) == earlier
    assert change["before_usd"] == approx(sample.where(*earlier).cost()["cost_usd"].item())


def test_overlapping_periods_are_refused(sample):
    with pytest.raises(SublensError, match="overlap"):
        sample.cost_change(against=("2026-12-01", "2026-12-21"))
