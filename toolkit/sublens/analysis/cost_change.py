"""Why did the cost change between two periods?"""

from dataclasses import replace
from datetime import date, timedelta
from math import prod

import polars as pl

from sublens.analysis.billing import AGENT, TOKENS, sums_by_class
from sublens.analysis.scope import Frame, Names, Scope, in_one_reading, selected
from sublens.errors import SublensError
from sublens.periods import Day, parse_day

# The cost of one agent, model and token class is the product of these four factors.
PARTS = {"runs": "Number of runs", "size": "Size of a run", "mix": "Model mix", "price": "Price"}
_SIDES = {"before": ~pl.col("is_after"), "after": pl.col("is_after")}
_DAY = timedelta(days=1)


@in_one_reading
def cost_change(scope: Scope, by: Names | None = None, *, against: tuple[Day, Day] | None = None) -> Frame:
    """Splits the change in cost since an earlier period into four parts that add up to `change_usd`.

    `runs_usd` comes from the number of runs (on the main thread, of prompts), `size_usd` from the tokens of each
    class in a run, `mix_usd` from the models that answered, and `price_usd` from what one model's token cost.
    `cause` names the largest part, and `before_model` and `after_model` the model that took most of the cost.
    `by` takes agent_type, project and member; the largest change comes first.

    The period is that of `where`, or else the last seven days with data. It is compared with the period of the same
    length before it (for whole months, the months before), or with the first and last day given as `against`.

        usage.where(since="2026-12-21", until="2026-12-27").cost_change(by="agent_type")
    """
    grouping = scope.grouping(by, {"agent_type": AGENT, "project": "project", "member": "member"})
    since, until = _period(scope)
    before_since, before_until = (parse_day(day, scope.timezone) for day in against or _preceding(since, until))
    before, after = scope.where(before_since, before_until), scope.where(since, until)
    if before_since <= until and since <= before_until:
        raise SublensError(f"The periods overlap: {before_since} to {before_until}, and {since} to {until}.")
    rows = replace(scope, since=min(since, before_since), until=max(until, before_until)).sql(f"""
        select {selected(grouping)} {AGENT} as agent, {after.in_period("started_at")} as is_after, model,
               cost_usd is not null as is_priced, list(distinct hash(coalesce(run_id, prompt_id, session_id))) as units,
               count(*) as turn_count, count(*) filter (not is_output_final) as unfinalised_turns,
               sum({TOKENS})::bigint as tokens, sum(cost_usd) as total_usd, {sums_by_class()} as classes
        from turns where is_after or {before.in_period("started_at")} group by all""")
    # A constant key lets the total take the same path as a breakdown.
    keys = ["everything", *grouping]
    totals = rows.lazy().with_columns(everything=True)
    change = pl.col("after_usd") - pl.col("before_usd")
    sizes = {name: pl.col(f"{name}_usd").abs() for name in PARTS}
    largest = pl.max_horizontal(sizes.values())
    changes = _totals(totals, keys).join(_parts(totals, keys), on=keys, how="left", nulls_equal=True)
    if not grouping:
        nothing = pl.LazyFrame({"everything": [True]})
        changes = nothing.join(changes, on=keys, how="left")
        if rows.is_empty():
            changes = changes.fill_null(0)
    return (
        changes.with_columns(pl.when(change.is_not_null()).then(pl.col(f"{name}_usd").fill_null(0)) for name in PARTS)
        .select(
            *grouping,
            "before_usd",
            "after_usd",
            change.alias("change_usd"),
            *(f"{name}_usd" for name in PARTS),
            pl.coalesce(
                pl.when((size == largest) & (size > 1e-12)).then(pl.lit(name)) for name, size in sizes.items()
            ).alias("cause"),
            pl.col("before_runs", "after_runs", "before_model", "after_model", "unpriced_turns", "unfinalised_turns"),
            before_since=before_since,
            before_until=before_until,
            since=since,
            until=until,
        )
        .sort(-pl.col("change_usd").abs(), *grouping, nulls_last=True)
        .collect(engine="in-memory")
    )


def _totals(rows: pl.LazyFrame, keys: list[str]) -> pl.LazyFrame:
    measures: dict[str, pl.Expr] = {}
    for side, is_in in _SIDES.items():
        is_known = pl.col("is_priced").filter(is_in).any() | ~is_in.any()
        measures[f"{side}_usd"] = pl.when(is_known).then(pl.col("total_usd").filter(is_in).sum())
        measures[f"{side}_runs"] = _distinct_runs(is_in)
        measures[f"{side}_model"] = pl.col("model").filter(is_in).first()
    dearest_first = (-pl.col(name).sum().over(*keys, "is_after", "model") for name in ("total_usd", "tokens"))
    return (
        rows.sort(*dearest_first, "model")
        .group_by(keys)
        .agg(
            pl.col("unfinalised_turns").sum(),
            unpriced_turns=pl.col("turn_count").filter(~pl.col("is_priced")).sum(),
            **measures,
        )
    )


def _parts(rows: pl.LazyFrame, keys: list[str]) -> pl.LazyFrame:
    """Each agent is split by itself, so that a shift of work to a dearer agent counts as runs."""
    agent = [*keys, "agent"]
    priced = rows.filter("is_priced")
    runs = priced.group_by(agent).agg(**{f"runs_{side}": _distinct_runs(is_in) for side, is_in in _SIDES.items()})
    cells = (
        priced.explode("classes")
        .unnest("classes")
        .group_by(*agent, "model", "token_class")
        .agg(
            pl.col("amount", "class_usd").filter(is_in).sum().name.suffix(f"_{side}") for side, is_in in _SIDES.items()
        )
        .join(runs, on=agent, nulls_equal=True)
    )
    for side in _SIDES:
        amount = pl.col(f"amount_{side}")
        of_class = amount.sum().over(*agent, "token_class")
        cells = cells.with_columns(
            (of_class / pl.col(f"runs_{side}")).fill_nan(None).alias(f"size_{side}"),
            (amount / of_class).fill_nan(None).alias(f"mix_{side}"),
            # The noise of the sums would otherwise show as a change of price.
            (pl.col(f"class_usd_{side}") / amount).fill_nan(None).round_sig_figs(12).alias(f"price_{side}"),
        )
    return cells.group_by(keys).agg(_shapley_value(name).sum().alias(f"{name}_usd") for name in PARTS)


def _shapley_value(name: str) -> pl.Expr:
    """A factor's effect, averaged over every order in which the four could change.

    For a product, that is its change times the mean of the others' product on the straight way from before to after.
    That product is a cubic, so Simpson's rule is exact. A factor that one period lacks counts as unchanged.
    """
    before = {factor: pl.coalesce(f"{factor}_before", f"{factor}_after") for factor in PARTS}
    after = {factor: pl.coalesce(f"{factor}_after", f"{factor}_before") for factor in PARTS}

    def others(way: float) -> pl.Expr:
        values = (before[factor] * (1 - way) + after[factor] * way for factor in PARTS if factor != name)
        return prod(values, start=pl.lit(1.0))

    return (after[name] - before[name]) * (others(0) + 4 * others(0.5) + others(1)) / 6


def _distinct_runs(is_in: pl.Expr) -> pl.Expr:
    return pl.col("units").filter(is_in).explode().drop_nulls().n_unique().cast(pl.Int64)


def _period(scope: Scope) -> tuple[date, date]:
    last_day = f"select coalesce(max(started_at), now())::date from {scope.unpriced('turns')}"
    until = scope.until or scope.sql(last_day).item()
    return scope.since or until - 6 * _DAY, max(until, scope.since or until)


def _preceding(since: date, until: date) -> tuple[date, date]:
    end = until + _DAY
    if since.day == end.day == 1:
        first, beyond = (day.year * 12 + day.month - 1 for day in (since, end))
        year, month = divmod(first - (beyond - first), 12)
        return date(year, month + 1, 1), since - _DAY
    return since - (end - since), since - _DAY
