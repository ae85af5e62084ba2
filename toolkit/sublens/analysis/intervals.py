"""Rates and their differences, with intervals that allow for prompts coming in sessions.

Prompts in one session are alike, so they are worth fewer independent ones. Each rate gets that effective
count, a Wilson interval from it (after Korn and Graubard), and differences combine two such intervals (Newcombe).
"""

from collections.abc import Sequence
from statistics import NormalDist

import polars as pl

ERROR_RATE = 0.05
_POWER = 0.8
# A few choices cannot show how much they cluster. Until there are more, this correlation stands in.
_ASSUMED_CORRELATION = 0.1
_ASSUMPTION_WEIGHT = 5

_prompts, _chosen, _weight, _rate = pl.col("prompts"), pl.col("chosen"), pl.col("weight"), pl.col("rate")


def rates(
    counts: pl.DataFrame, by: Sequence[str], *, cluster: str = "session_id", error_rate: float = ERROR_RATE
) -> pl.DataFrame:
    """For each group, `chosen` over `prompts` and its interval, which is NULL with a single cluster.

    `counts` has those two columns, the cluster's, and perhaps a `weight` for each of a row's prompts.
    """
    from scipy.special import stdtrit

    weighted = counts.lazy() if "weight" in counts.columns else counts.lazy().with_columns(weight=1.0)
    clusters = (
        weighted.filter(_prompts > 0)
        .group_by(*by, cluster)
        .agg(
            _prompts.sum(),
            _chosen.sum(),
            size=(_prompts * _weight).sum(),
            hits=(_chosen * _weight).sum(),
            squares=(_prompts * _weight**2).sum(),
        )
        .with_columns(rate=pl.col("hits").sum().over(by) / pl.col("size").sum().over(by))
    )
    groups = clusters.group_by(by).agg(
        _prompts.sum(),
        _chosen.sum(),
        _rate.first(),
        clusters=pl.len().cast(pl.Int64),
        size=pl.col("size").sum(),
        squares=pl.col("squares").sum(),
        cluster_squares=(pl.col("size") ** 2).sum(),
        residuals=((pl.col("hits") - _rate * pl.col("size")) ** 2).sum(),
        evidence=pl.min_horizontal((_chosen > 0).sum(), (_chosen < _prompts).sum()),
    )
    count, squares, evidence = pl.col("clusters"), pl.col("squares"), pl.col("evidence")
    measured = pl.col("residuals") * count / (count - 1) / (_rate * (1 - _rate) * squares)
    assumed = 1 + _ASSUMED_CORRELATION * (pl.col("cluster_squares") / squares - 1)
    blended = (evidence * measured + _ASSUMPTION_WEIGHT * assumed) / (evidence + _ASSUMPTION_WEIGHT)
    design_effect = pl.when(evidence > 0, count > 1).then(blended.clip(1)).otherwise(assumed)
    found = groups.select(
        *by, "prompts", "chosen", "clusters", "rate", effective=pl.col("size") ** 2 / squares / design_effect
    ).collect(engine="in-memory")

    quantile = pl.lit(pl.Series(stdtrit(found["clusters"].to_numpy() - 1, 1 - error_rate / 2))).fill_nan(None)
    pull = quantile**2 / pl.col("effective")
    centre, margin = _rate + pull / 2, (pull * _rate * (1 - _rate) + pull**2 / 4).sqrt()
    return found.with_columns(
        rate_low=((centre - margin) / (1 + pull)).clip(0, _rate),
        rate_high=((centre + margin) / (1 + pull)).clip(_rate, 1),
    )


def differences(counts: pl.DataFrame, by: Sequence[str], *, error_rate: float = ERROR_RATE) -> pl.DataFrame:
    """For each group, the rate where `is_after` minus the rate where not: `change`, `change_low`, `change_high`.

    The columns of `rates` come too, ending in `_before` and `_after`.
    """
    sides = rates(counts, [*by, "is_after"], error_rate=error_rate)
    before, after = (
        sides.filter(is_after=is_after).select(*by, pl.exclude(*by, "is_after").name.suffix(suffix))
        for is_after, suffix in ((False, "_before"), (True, "_after"))
    )

    def reach(side: str, bound: str) -> pl.Expr:
        return (pl.col(f"rate_{bound}_{side}") - pl.col(f"rate_{side}")) ** 2

    change = pl.col("rate_after") - pl.col("rate_before")
    return before.join(after, on=by, how="full", coalesce=True, nulls_equal=True).with_columns(
        change=change,
        change_low=change - (reach("after", "low") + reach("before", "high")).sqrt(),
        change_high=change + (reach("after", "high") + reach("before", "low")).sqrt(),
    )


def differences_within(
    counts: pl.DataFrame, by: Sequence[str], strata: Sequence[str], *, error_rate: float = ERROR_RATE
) -> pl.DataFrame:
    """Like `differences`, but both sides are weighted to one mix of strata, with Mantel and Haenszel's weights.

    A stratum that only one side has drops out, and so does a group that has no other.
    """
    stratum = [*by, *strata]
    own_side, both = _prompts.sum().over(*stratum, "is_after"), _prompts.sum().over(stratum)
    weighted = counts.with_columns(weight=(both - own_side) / both).filter(_prompts > 0, _weight > 0)
    return differences(weighted, by, error_rate=error_rate)


def prompts_needed(change: pl.Expr) -> pl.Expr:
    """For a row of `differences`: how many more prompts after would find such a change four times in five.

    NULL where no number would, because the side before is too thin.
    """
    normal, before = NormalDist(), pl.col("rate_before")
    after = pl.when(before <= 0.5).then(before + change).otherwise(before - change)
    allowed = (change / (normal.inv_cdf(1 - ERROR_RATE / 2) + normal.inv_cdf(_POWER))) ** 2
    # The middle of the interval, since a rate of 0 from ten prompts is not known to be 0.
    likely = (pl.col("rate_low_before") + pl.col("rate_high_before")) / 2
    left = allowed - likely * (1 - likely) / pl.col("effective_before")
    design_effect = pl.col("prompts_before") / pl.col("effective_before")
    total = (after * (1 - after) / left * design_effect).ceil()
    return pl.when(left > 0).then((total - pl.col("prompts_after").fill_null(0)).clip(0)).cast(pl.Int64)
