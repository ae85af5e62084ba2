"""Compares a candidate with the current description on the same prompts."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist
from typing import Literal, NamedTuple

Verdict = Literal["better", "worse", "trade-off", "no clear difference", "too few prompts", "no signal"]
Pairs = Sequence[tuple[bool, bool]]  # whether the current text triggered, and whether the candidate did

MIN_PAIRS = 5
_ERROR_RATE = 0.05


class Difference(NamedTuple):
    """The candidate's trigger rate minus the current one."""

    estimate: float
    low: float
    high: float


def paired_difference(pairs: Pairs, error_rate: float) -> Difference | None:
    """The Bonett-Price interval for paired proportions, or None with too few pairs."""
    if len(pairs) < MIN_PAIRS:
        return None
    gained, lost, size = pairs.count((False, True)), pairs.count((True, False)), len(pairs) + 2
    centre = (gained - lost) / size
    margin = NormalDist().inv_cdf(1 - error_rate / 2) * sqrt(((gained + lost + 2) / size - centre**2) / size)
    return Difference((gained - lost) / len(pairs), max(centre - margin, -1), min(centre + margin, 1))


class Comparison(NamedTuple):
    verdict: Verdict
    wanted: Difference | None  # where the agent should trigger
    unwanted: Difference | None  # where it should stay quiet


def compare(wanted: Pairs, unwanted: Pairs, candidate_count: int) -> Comparison:
    """Judges one of `candidate_count` candidates.

    A candidate can win on either set of prompts, each by one tail of an interval. Sharing the error rate
    among the candidates (Bonferroni) therefore keeps the chance of any false win near 5%.
    """
    hits, false_alarms = (paired_difference(pairs, _ERROR_RATE / candidate_count) for pairs in (wanted, unwanted))
    if not hits and not false_alarms:
        return Comparison("too few prompts", None, None)
    if not any(map(any, [*wanted, *unwanted])):
        return Comparison("no signal", None, None)
    verdict: Verdict = "no clear difference"
    if _is_gain(hits, false_alarms):
        verdict = "trade-off" if _seems_to_rise(unwanted) or _seems_to_rise(_swapped(wanted)) else "better"
    elif _is_gain(false_alarms, hits):
        verdict = "worse"
    return Comparison(verdict, hits, false_alarms)


def _is_gain(should_rise: Difference | None, should_fall: Difference | None) -> bool:
    return bool(should_rise and should_rise.low > 0) or bool(should_fall and should_fall.high < 0)


def _seems_to_rise(pairs: Pairs) -> bool:
    """McNemar's test, one-sided and unadjusted: a gain must not hide a loss, so weaker evidence will do."""
    gained, lost = pairs.count((False, True)), pairs.count((True, False))
    return gained - lost > NormalDist().inv_cdf(1 - _ERROR_RATE) * sqrt(gained + lost)


def _swapped(pairs: Pairs) -> Pairs:
    return [(candidate, current) for current, candidate in pairs]
