"""What does it cost, and what does that total leave out?"""

from sublens.analysis.billing import TOKENS, TURN_COUNTS, TURN_DIMENSIONS, column_list, sums_by_class, turns_with
from sublens.analysis.phrases import listed
from sublens.analysis.scope import Frame, Names, Scope, ordering, selected
from sublens.prices import OWN_SOURCE
from sublens.text import counted


def cost(scope: Scope, by: Names | None = None) -> Frame:
    """Cost in US dollars at list prices for API use: the total, or one row for each value of `by`.

    `by` takes one or several of agent_type, thread (main thread against subagents), model, family, project,
    member, day, week, month, trigger, outcome, origin, depth, token_class, speed, effort, kind, session_id,
    prompt_id and run_id. Each turn counts once, for the run that made it, so every breakdown adds up to the total.

    `unpriced_turns` have no known price and are not in `cost_usd`, which is NULL if the row has no others.
    `unfinalised_turns` lack their final output count. Either sets `is_lower_bound`; `cost_notes()` has the details.
    By token_class, the counts of runs and turns repeat for each class.

        usage.where(since="30d").cost(by=["week", "agent_type"])
    """
    grouping = scope.grouping(by, TURN_DIMENSIONS | {"token_class": "token_class"}, time="started_at")
    of_turns = {name: sql for name, sql in grouping.items() if name != "token_class"}
    if "token_class" in grouping:
        measures = f"{sums_by_class()} as classes"
        rows = """select *, class_usd as cost_usd, if(token_class = 'web_search', 0, amount) as tokens
                  from (select *, unnest(classes, recursive := true) from grouped)
                  where turns > 0 and amount is distinct from 0"""
    else:
        measures = f"""if(count(*) = 0, 0, sum(cost_usd)) as cost_usd,
                       if(count(*) = 0, 0, sum({TOKENS}))::bigint as tokens"""
        rows = "from grouped"
    return scope.sql(f"""
        with grouped as (select {selected(of_turns)} {TURN_COUNTS}, {measures} from {turns_with(grouping)} group by all)
        select {column_list(grouping)} cost_usd, cost_usd / nullif(sum(cost_usd) over (), 0) as cost_share,
               runs, turns, tokens, unpriced_turns, unfinalised_turns,
               unpriced_turns + unfinalised_turns > 0 as is_lower_bound
        from ({rows}) order by {ordering(grouping, "cost_usd")}""")


def cost_notes(scope: Scope) -> list[str]:
    """Sentences that say how much the costs of this selection leave out. Empty if they leave out nothing."""
    gaps = scope.sql(f"""
        select count(*) as turns, sum(tokens)::bigint as tokens,
               count(*) filter (not is_output_final and tokens is not null) as unfinalised,
               count(*) filter (is_incomplete) as incomplete, count(*) filter (lacks_price) as unpriced,
               sum(tokens) filter (lacks_price)::bigint as unpriced_tokens,
               list(distinct coalesce(model, '(unknown)')) filter (lacks_price) as models,
               (select count(*) from {scope.unpriced("agents")} where not has_transcript) as lost_runs
        from (select model, is_output_final, {TOKENS} as tokens, tokens is null or started_at is null as is_incomplete,
                     cost_usd is null and not is_incomplete as lacks_price
              from turns)""").row(0, named=True)
    notes = []
    if gaps["unpriced"]:
        notes.append(
            f"Left out: {counted(gaps['unpriced'], 'turn')} with {gaps['unpriced_tokens']:,} of {gaps['tokens']:,} "
            f"tokens, as no price is known for {listed(sorted(gaps['models']))}. "
            "Add a [[price]] to prices.toml in sublens's settings folder."
        )
    if gaps["incomplete"]:
        notes.append(f"Left out: {counted(gaps['incomplete'], 'turn')} with no token counts or no time.")
    if gaps["lost_runs"]:
        notes.append(f"Left out, wholly or in part: {counted(gaps['lost_runs'], 'run')} whose transcript is missing.")
    if gaps["unfinalised"]:
        notes.append(
            f"A lower bound: Claude Code wrote no final output count for {gaps['unfinalised']:,} "
            f"of {counted(gaps['turns'], 'turn')}."
        )
    return notes


def price_basis(scope: Scope) -> str:
    """The sentence that says which prices the costs rest on."""
    discount, has_own = scope.sql("select max(discount), bool_or(source = $own) from prices", own=OWN_SOURCE).row(0)
    return (
        f"Costs are list prices for API use{' and your own prices' if has_own else ''}"
        f"{f', less your discount of {discount * 100:g}%' if discount else ''}. A subscription is not billed this way."
    )
