from random import Random

import pytest

from sublens.trial.statistics import compare, paired_difference

GAINED, LOST, BOTH, NEITHER = (False, True), (True, False), (True, True), (False, False)
TRIALS = 1000


def simulate(random, current, candidates, unwanted_rate):
    """The verdicts of one trial of 60 prompts, 40 of which should trigger. Candidates share the control."""

    def runs(rate, count):
        return [random.random() < rate for _ in range(count)]

    wanted, unwanted = runs(current, 40), runs(unwanted_rate, 20)
    return [
        compare(
            list(zip(wanted, runs(rate, 40), strict=True)),
            list(zip(unwanted, runs(unwanted_rate, 20), strict=True)),
            len(candidates),
        ).verdict
        for rate in candidates
    ]


@pytest.mark.parametrize(("rate", "unwanted_rate"), [(0.3, 0.1), (0.5, 0.5), (0.8, 0.3)])
def test_three_equal_candidates_rarely_win(rate, unwanted_rate):
    random = Random(1)
    wins = sum("better" in simulate(random, rate, [rate] * 3, unwanted_rate) for _ in range(TRIALS))
    assert wins <= 0.07 * TRIALS


@pytest.mark.parametrize("candidates", [[0.7], [0.7, 0.3, 0.3]])
def test_a_rise_from_30_to_70_percent_is_found(candidates):
    random = Random(2)
    found = sum(simulate(random, 0.3, candidates, 0.1)[0] == "better" for _ in range(TRIALS))
    assert found >= 0.8 * TRIALS


def test_interval_by_the_formula():
    # Centre (7 - 1) / 23, variance ((8 + 2) / 23 - centre ** 2) / 23.
    difference = paired_difference([GAINED] * 7 + [LOST] + [BOTH] + [NEITHER] * 12, 0.05)
    assert difference == pytest.approx((6 / 21, 0.0134, 0.5084), abs=1e-4)


@pytest.mark.parametrize(
    ("wanted", "unwanted", "verdict"),
    [
        ([GAINED] * 20, [NEITHER] * 10, "better"),
        ([BOTH] * 20, [LOST] * 10, "better"),
        ([LOST] * 20, [NEITHER] * 10, "worse"),
        ([BOTH] * 20, [GAINED] * 10, "worse"),
        ([GAINED] * 20, [GAINED] * 5 + [NEITHER] * 5, "trade-off"),
        ([GAINED] * 20, [GAINED] * 3, "trade-off"),
        ([LOST] * 20, [LOST] * 10, "trade-off"),
        ([GAINED, LOST, BOTH] * 7, [NEITHER] * 10, "no clear difference"),
        ([NEITHER] * 40, [NEITHER] * 20, "no signal"),
        ([GAINED] * 4, [LOST] * 4, "too few prompts"),
    ],
)
def test_verdicts(wanted, unwanted, verdict):
    assert compare(wanted, unwanted, 1).verdict == verdict


def test_more_candidates_need_more_evidence():
    wanted = [GAINED] * 6 + [NEITHER] * 34
    assert [compare(wanted, [], count).verdict for count in (1, 5)] == ["better", "no clear difference"]
