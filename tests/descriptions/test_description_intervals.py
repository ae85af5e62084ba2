"""Seeded simulations of prompts that cluster in sessions."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

from sublens.analysis.changes import compare_changes
from sublens.analysis.intervals import differences, differences_within, prompts_needed, rates
from sublens.analysis.scope import Scope

RUNS = 1000
EVEN = np.full(40, 5)
UNEVEN = np.array([1] * 15 + [3] * 10 + [6] * 10 + [12] * 3 + [24, 35])


def sessions(seed, before, after, sizes=EVEN, correlation=0.1):
    """Beta-binomial counts: each session has a rate of its own, which gives its prompts that correlation."""
    random, strength = np.random.default_rng(seed), 1 / correlation - 1
    means = np.tile(np.repeat([before, after], len(sizes)), RUNS)
    prompts = np.tile(sizes, 2 * RUNS)
    index = np.arange(len(means))
    return pl.DataFrame(
        {
            "run": index // (2 * len(sizes)),
            "session_id": index,
            "is_after": index // len(sizes) % 2 == 1,
            "prompts": prompts,
            "chosen": random.binomial(prompts, random.beta(means * strength, (1 - means) * strength)),
        }
    )


def verdicts(counts):
    """Takes each run through the code that judges a rewrite, as an agent of its own."""
    moment = pl.from_epoch("session_id").dt.replace_time_zone("UTC")
    rows = counts.select(
        *("session_id", "prompts", "chosen"),
        *(pl.lit("same").alias(name) for name in ("project", "member", "client_version", "model")),
        agent_type="run",
        description_id=pl.col("is_after").cast(pl.String),
        offers="prompts",
        first_at=moment,
        last_at=moment,
    )
    return compare_changes(Scope(None, None), rows, "description_id")["verdict"]


@pytest.mark.parametrize(("rate", "sizes"), [(0.05, EVEN), (0.15, EVEN), (0.5, EVEN), (0.15, UNEVEN)])
def test_no_change_is_rarely_called_a_change(rate, sizes):
    found = verdicts(sessions(1, rate, rate, sizes))
    assert len(found) == RUNS
    assert found.is_in(["rose", "fell", "confounded"]).mean() <= 0.07


def test_a_rise_from_5_to_15_percent_is_mostly_found():
    assert (verdicts(sessions(2, 0.05, 0.15)) == "rose").mean() >= 0.6


@pytest.mark.parametrize(("before", "after", "sizes"), [(0.05, 0.15, EVEN), (0.01, 0.5, EVEN), (0.05, 0.15, UNEVEN)])
def test_intervals_cover_the_truth(before, after, sizes):
    found = differences(sessions(3, before, after, sizes), ["run"])
    for truth, low, high in (
        (before, "rate_low_before", "rate_high_before"),
        (after, "rate_low_after", "rate_high_after"),
        (after - before, "change_low", "change_high"),
    ):
        assert 0.92 <= found.select(pl.lit(truth).is_between(low, high).mean()).item() < 1


def test_strong_clustering_is_allowed_for():
    found = differences(sessions(4, 0.3, 0.3, correlation=0.5), ["run"])
    assert found.select(pl.lit(0).is_between("change_low", "change_high").mean()).item() >= 0.92


def test_the_prompts_said_to_be_needed_find_the_change_four_times_in_five():
    sizes = np.full(100, 5)
    pilot = differences(sessions(5, 0.1, 0.2, sizes).filter(is_after=False), ["run"])
    needed = pilot.select(prompts_needed(pl.lit(0.1)).median()).item()
    kept = sessions(6, 0.1, 0.2, sizes).filter(~pl.col("is_after") | (pl.col("session_id") % 100 < needed / 5))
    assert needed < sizes.sum()
    assert 0.75 < (differences(kept, ["run"])["change_low"] > 0).mean() < 0.92


def test_sessions_of_one_prompt_give_wilsons_interval():
    counts = pl.DataFrame({"run": 0, "session_id": range(2000), "prompts": 1, "chosen": [1] * 200 + [0] * 1800})
    expected = binomtest(200, 2000).proportion_ci(method="wilson")
    assert rates(counts, ["run"]).select("rate_low", "rate_high").row(0) == pytest.approx(expected, abs=2e-5)


def test_one_session_gives_a_rate_and_no_interval():
    counts = pl.DataFrame({"run": 0, "session_id": 0, "prompts": [50], "chosen": 5})
    assert rates(counts, ["run"]).select("rate", "rate_low", "rate_high").row(0) == (0.1, None, None)


def test_a_shift_between_strata_is_no_change_within_them():
    cells = [(False, "low", 1, 90), (False, "high", 5, 10), (True, "low", 1, 10), (True, "high", 5, 90)]
    rows = [(is_after, stratum, chosen) for is_after, stratum, chosen, count in cells for _ in range(count)]
    counts = pl.DataFrame(rows, ["is_after", "stratum", "chosen"], orient="row").with_row_index("session_id")
    counts = counts.with_columns(run=0, prompts=10)
    assert differences(counts, ["run"])["change"].item() == pytest.approx(0.32)
    assert differences_within(counts, ["run"], ["stratum"])["change"].item() == pytest.approx(0)
