"""How complete is the data?"""

from datetime import datetime, timedelta

from sublens import periods
from sublens.analysis.phrases import listed
from sublens.analysis.scope import Frame, Scope, in_one_reading


@in_one_reading
def gaps(scope: Scope) -> Frame:
    """Each way in which the data can be incomplete: how often it is, out of how many cases, and the effect.

    Unreadable lines and format drift concern the whole database; the other rows follow the filters.
    """
    import polars as pl

    found = scope.sql("""
        with billed as (
            select count(*) as turn_count, count(*) - count(cost_usd) as unpriced,
                   count(*) filter (not is_output_final) as unfinalised,
                   list(distinct coalesce(model, '(unknown)')) filter (cost_usd is null) as unpriced_models
            from turns
        ),
        ran as (select count(*) as run_count, count(*) filter (not has_transcript) as unrecorded from agents),
        asked as (
            select count(*) as prompt_count, count(*) filter (prompt_id not in (
                select prompt_id from _derived.prompt_rosters semi join _derived.rosters using (roster_id)
            )) as unoffered
            from prompts where not is_local
        )
        select *, (select count(*) from load_problems) as problems,
               (select list((client_version, odd_count, checked_count, message) order by client_version, sign)
                from format_drift) as drift
        from billed, ran, asked""").row(0, named=True)
    members = coverage(scope)
    uncovered = members.filter(pl.col("coverage") != "full")["member"].to_list()
    unpriced_models = sorted(found["unpriced_models"] or [])
    drift = [drift.values() for drift in found["drift"] or []]
    rows = [
        ("unreadable lines or files", found["problems"], None, "They are left out. The table load_problems has them."),
        *((f"format drift in {version or '(unknown)'}", *rest) for version, *rest in drift),
        (
            "runs without a transcript",
            found["unrecorded"],
            found["run_count"],
            "Their turns, tool calls and cost are missing or incomplete.",
        ),
        (
            "unpriced turns",
            found["unpriced"],
            found["turn_count"],
            f"Costs leave them out{f' ({listed(unpriced_models)})' if unpriced_models else ''}. "
            "Add a missing price to prices.toml.",
        ),
        (
            "unfinalised turns",
            found["unfinalised"],
            found["turn_count"],
            "The client wrote no final output count, so their cost is a lower bound.",
        ),
        (
            "prompts with unknown offers",
            found["unoffered"],
            found["prompt_count"],
            "Nothing records which agents were on offer, so trigger rates leave them out.",
        ),
        (
            "members who do not cover the period",
            len(uncovered),
            members.height,
            f"Their usage on the other days is unknown, not zero{f' ({listed(uncovered)})' if uncovered else ''}.",
        ),
    ]
    schema = {"gap": pl.String, "cases": pl.Int64, "out_of": pl.Int64, "effect": pl.String}
    return pl.DataFrame(rows, schema=schema, orient="row")


def coverage(scope: Scope) -> Frame:
    """How much of the period each member's data speaks for: `full`, `partial` or `missing`.

    A bundle speaks for the dates it records, and local transcripts from the day of the first session to the last
    load. An open end of the period is the member's own first or last date. Nobody is expected to cover today.
    """
    zone = scope.timezone
    today = datetime.now(zone).date()
    return scope.sql(
        """
        with stretches as (
            select member, date_trunc('day', covered_from) as starts, covered_until as ends,
                   coalesce($start::timestamptz, min(starts) over (partition by member)) as period_start,
                   coalesce($end::timestamptz, max(ends) over (partition by member)) as period_end,
                   max(ends) over (partition by member order by covered_from, covered_until
                                   rows between unbounded preceding and 1 preceding) as reached
            from members
        ),
        measured as (
            select member, max(ends) as covered_until,
                   bool_or(starts < period_end and ends > period_start) as is_touched,
                   greatest(0, epoch_ms(least(min(period_end), $today)) - epoch_ms(min(period_start))) as due_ms,
                   sum(greatest(0, epoch_ms(least(ends, period_end, $today))
                                   - epoch_ms(greatest(starts, reached, period_start)))) as covered_ms
            from stretches group by member
        )
        select member,
               case when not is_touched then 'missing' when covered_ms < due_ms then 'partial' else 'full' end
                   as coverage,
               if(due_ms > 0, covered_ms / due_ms, is_touched::double) as covered_share, covered_until
        from measured order by member""",
        start=scope.since and periods.day_start(scope.since, zone),
        end=scope.until and periods.day_start(scope.until + timedelta(days=1), zone),
        today=periods.day_start(today, zone),
    )
