"""Finds the moments when something changed for an agent, and compares its trigger rate on either side."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from sublens.analysis.intervals import ERROR_RATE, differences, differences_within, prompts_needed
from sublens.analysis.scope import Scope
from sublens.periods import day_start

ROSE, FELL, CONFOUNDED, NO_CHANGE = "rose", "fell", "confounded", "no clear change"
TOO_LITTLE, NOT_MEASURABLE = "too little data", "not measurable"

_CIRCUMSTANCES = {"client_version": "client version", "model": "main model", "project": "project", "member": "member"}
# Two sides differ in a circumstance when this share of one side's prompts would have to move to match the other.
_DIFFERENT_MIX = 0.2
_PLACE = ["agent_type", "project", "member"]

_COUNTS = """
    with main_models as (
        select prompt_id, arg_min(model, (started_at, turn_id)) as model
        from _derived.unpriced_turns where run_id is null and kind = 'response' group by prompt_id
    )
    select o.agent_type, description_id, o.project, o.member, o.session_id, client_version, model,
           min(o.sent_at) as first_at, max(o.sent_at) as last_at, count(*) as offers,
           count(*) filter (told_by is null) as prompts, count(*) filter (is_chosen) as chosen
    from offers o join prompts p using (prompt_id)
    left join main_models using (prompt_id)
    where not is_scripted and {condition} group by all"""


def session_counts(scope: Scope, condition: str = "true") -> pl.DataFrame:
    """Untold prompts and choices by text, session and circumstance. A change needs what came before the period."""
    return replace(scope, since=None).sql(_COUNTS.format(condition=condition))


def compare_changes(
    scope: Scope, counts: pl.DataFrame, changing: str, *, steady: Sequence[str] = (), is_search: bool = False
) -> pl.DataFrame:
    """One row for each change in the column `changing`, from `old` to `new`, whose new value the period saw.

    A search looks at changes that nobody asked about, so they share one error rate (Bonferroni).
    """
    keys = ["agent_type", *steady, "old", "new"]
    sides = _sides(counts, changing, steady)
    is_after = pl.col("is_after")
    start = day_start(scope.since, scope.timezone).timestamp() if scope.since else 0
    sides = sides.filter(pl.col("last_at").filter(is_after).max().over(keys).dt.epoch("s") >= start)
    changes = sides.group_by(keys).agg(
        changed_at=pl.col("first_at").filter(is_after).min(),
        projects=pl.col("project").unique().sort(),
        is_always_told=pl.min_horizontal(pl.col("prompts").filter(is_after == side).sum() for side in (True, False))
        == 0,
    )
    error_rate = ERROR_RATE / max(changes.height, 1) if is_search else ERROR_RATE
    strata = [name for name in _CIRCUMSTANCES if name != changing]
    within = differences_within(sides, keys, strata, error_rate=error_rate).select(
        *keys, pl.col("change", "change_low", "change_high", "prompts_before", "prompts_after").name.prefix("matched_")
    )
    for part in (differences(sides, keys, error_rate=error_rate), within, _differing(sides, keys, strata)):
        changes = changes.join(part, on=keys, how="left")
    counts_of_nothing = pl.col("^(matched_)?(prompts|chosen|clusters)_(before|after)$").fill_null(0)
    return (
        changes.with_columns(counts_of_nothing, pl.col("differs_in").fill_null([]))
        .with_columns(is_in_period=pl.col("changed_at").dt.epoch("s") >= start, sought_change=_sought_change())
        .with_columns(prompts_needed=prompts_needed(pl.col("sought_change")))
        .with_columns(verdict=_verdict())
        .with_columns(pl.when(verdict=TOO_LITTLE).then("prompts_needed").name.keep())
        .rename({"clusters_before": "sessions_before", "clusters_after": "sessions_after"})
        .drop("is_always_told", "^effective_.*$")
        .sort("changed_at", *keys, descending=[True, *[False] * len(keys)])
    )


def _sides(counts: pl.DataFrame, changing: str, steady: Sequence[str]) -> pl.DataFrame:
    """Each row as the `is_after` side of the change that began its spell, and the other side of the one that ended it.

    A spell is a run of one member's sessions in one project with the same value. A session keeps the value
    that it started with, so it is placed by when it first had it.
    """
    place = [*_PLACE, *steady]
    value = pl.col(changing)
    ordered = counts.drop_nulls(changing).sort(pl.col("first_at").min().over(*place, "session_id", changing), changing)
    rows = ordered.with_columns(spell=value.rle_id().over(place))
    spells = rows.select(*place, "spell", changing).unique(maintain_order=True)
    neighbours = spells.select(*place, "spell", previous=value.shift(1).over(place), next=value.shift(-1).over(place))
    rows = rows.join(neighbours, on=[*place, "spell"], nulls_equal=True)
    before = rows.with_columns(old=value, new="next", is_after=False)
    after = rows.with_columns(old="previous", new=value, is_after=True)
    return pl.concat([before, after]).drop_nulls(["old", "new"])


def _differing(sides: pl.DataFrame, keys: list[str], strata: list[str]) -> pl.DataFrame:
    """Names the circumstances whose mix differs between the two sides."""
    share = pl.col("offers") / pl.col("offers").sum().over(*keys, "is_after")
    signed = sides.select(*keys, *strata, share=pl.when("is_after").then(share).otherwise(-share))
    gaps = signed.unpivot(strata, index=[*keys, "share"]).group_by(*keys, "variable", "value").agg(pl.sum("share"))
    distances = gaps.group_by(*keys, "variable").agg(distance=pl.col("share").abs().sum() / 2)
    names = pl.col("variable").replace(_CIRCUMSTANCES).sort()
    return distances.filter(pl.col("distance") >= _DIFFERENT_MIX).group_by(keys).agg(differs_in=names)


def _sought_change() -> pl.Expr:
    """A change worth finding: a doubling, but no less than 5 points and no more than 15."""
    return pl.col("rate_before").clip(0.05, 0.15)


def _verdict() -> pl.Expr:
    """Only like-for-like prompts can credit a change."""
    looks_changed = (pl.col("change_low") > 0) | (pl.col("change_high") < 0)
    is_mixed = pl.col("differs_in").list.len() > 0
    is_unmatched = pl.col("matched_change_low").is_null()
    return (
        pl.when(pl.col("matched_change_low") > 0)
        .then(pl.lit(ROSE))
        .when(pl.col("matched_change_high") < 0)
        .then(pl.lit(FELL))
        .when("is_always_told")
        .then(pl.lit(NOT_MEASURABLE))
        .when(looks_changed, is_mixed | is_unmatched)
        .then(pl.lit(CONFOUNDED))
        .when(pl.col("prompts_needed") == 0, pl.col("change_low").is_not_null())
        .then(pl.lit(NO_CHANGE))
        .otherwise(pl.lit(TOO_LITTLE))
    )
