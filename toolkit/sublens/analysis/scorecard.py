"""Which descriptions make Claude delegate by itself, and the prompts behind each number."""

import polars as pl

from sublens.analysis.changes import NOT_MEASURABLE, TOO_LITTLE
from sublens.analysis.intervals import rates
from sublens.analysis.scope import Names, Scope, in_one_reading, selected
from sublens.definitions.tokens import estimate_tokens
from sublens.errors import SublensError
from sublens.text import counted, did_you_mean

CHOSEN, TOLD, NEVER_USED = "chosen by itself", "only when told", "never used"
REFUSED = "always refused"
ENDINGS = ("completed", "failed", "max_turns", "stopped", "unfinished")
# With less than this, "not chosen" says nothing.
LEAST_PROMPTS, LEAST_SESSIONS = 30, 3

# One row for each thing that the scorecard counts.
_EVENTS = """
    with unlisted_calls as (
        select agent_type, project, member, session_id, prompt_id, min(called_at) as called_at,
               arg_min(is_chosen, (called_at, tool_use_id)) as is_chosen,
               arg_min_null(told_in, (called_at, tool_use_id)) as told_in
        from delegations anti join _derived.offered using (prompt_id, agent_type)
        where caller_run_id is null group by all
    ),
    happenings as (
        select 'offer' as event, agent_type, description_id, project, member, session_id, prompt_id,
               sent_at as seen_at, is_called, is_chosen, is_inferred, told_by, told_in
        from offers
        union all by name
        select 'unlisted call' as event, * exclude (called_at), called_at as seen_at, true as is_called
        from unlisted_calls
        union all by name
        select 'call' as event, agent_type, description_id, project, member, session_id, prompt_id, outcome,
               called_at as seen_at, caller_run_id is not null as is_by_subagent, is_resume, tool_use_id
        from delegations
        union all by name
        select 'other run' as event, a.agent_type, o.description_id, a.project, a.member, a.session_id, a.prompt_id,
               outcome, started_at as seen_at
        from {agents} a left join _derived.offered o using (prompt_id, agent_type)
        where origin <> 'internal' and tool_use_id is null
    )
    select h.*, coalesce(p.is_scripted, false) as is_scripted
    from happenings h left join _facts.prompts p using (prompt_id) where agent_type is not null"""
_IS_OFFER = "event = 'offer' and not is_scripted"
_NUMBERS = {
    "offers": _IS_OFFER,
    "untold_offers": f"{_IS_OFFER} and told_by is null",
    "told": "is_called and not is_chosen and not is_scripted",
    "chosen": "is_chosen and not is_scripted",
    "scripted_offers": "event = 'offer' and is_scripted",
    "scripted_told": "is_called and not is_chosen and is_scripted",
    "scripted_chosen": "is_chosen and is_scripted",
    "subagent_calls": "is_by_subagent",
    "runs": "outcome <> 'refused' and is_resume is not true",
    **{outcome: f"outcome = '{outcome}' and is_resume is not true" for outcome in ENDINGS},
    "refused": "outcome = 'refused'",
}
_COLUMNS = (
    *("agent_type", "version", "verdict", "offers", "untold_offers", "told", "chosen", "rate", "rate_low", "rate_high"),
    *("sessions", "description_tokens", "runs", *ENDINGS, "refused", "subagent_calls", "^scripted_.*$"),
    *("inferred_offers", "told_in", "is_built_in", "is_current", "first_seen_at", "last_seen_at"),
    *("description_id", "description"),
)
_OFFER_COVERAGE = """
    select count(*), count(*) filter (prompt_id not in (select prompt_id from _derived.offered))
    from prompts where not is_local and not is_scripted"""
_FACTS = """
    with known as (
        select agent_type, description_id, description, is_built_in from descriptions
        union all
        select agent_type, null, null, bool_and(is_built_in) from {agents} group by agent_type
    )
    select *, agent_type in (select session_agent from sessions where session_agent is not null) as is_session_agent
    from known"""


@in_one_reading
def scorecard(scope: Scope, by: Names | None = None) -> pl.DataFrame:
    """One row per agent and description: how often it was on offer, told and chosen, and a plain verdict.

    `offers` counts the typed prompts at which the text was on offer, and `untold_offers` those where nothing
    asked for the agent. `told` and `chosen` count prompts at which the main thread called it. `rate` is
    `chosen / untold_offers`, with a 95% interval that allows for sessions. Scripted prompts and calls by
    subagents have their own columns. `description_tokens` estimates what the text adds to every request.
    `told_in` is what told it in the most sessions. `is_current` marks a text that was the last on offer in some
    project, and `version` tells an agent's texts apart.

    Calls at prompts with no known offer get a row without a description, where what is unknown is NULL.
    `by` splits the rows by "project" or "member". `scorecard_prompts` lists the prompts behind any count.

        usage.where(since="30d").scorecard()
    """
    split = list(scope.grouping(by, {"project": "project", "member": "member"}))
    keys, agents = [*split, "agent_type", "description_id"], scope.unpriced("agents")
    is_instructed = f"{_IS_OFFER} and told_by = 'instructed'"
    numbers = _NUMBERS | {"inferred_offers": f"{_IS_OFFER} and is_inferred", "instructed_offers": is_instructed}
    # So many aggregates with `filter` would be slower.
    counts = ", ".join(f"count(case when {condition} then true end) as {name}" for name, condition in numbers.items())
    sessions = scope.sql(f"""
        select agent_type, description_id, project, member, session_id, {counts},
               min(case when {is_instructed} then told_in end) as instructed_in,
               min(case when {_NUMBERS["told"]} then told_in end) as told_in,
               min(seen_at) as first_seen_at, max(seen_at) as last_seen_at,
               max(case when event = 'offer' then seen_at end) as last_offered_at
        from ({_EVENTS.format(agents=agents)}) group by all""")
    last_offer = pl.col("last_offered_at")
    totals = (
        sessions.lazy()
        .with_columns(is_current=last_offer == last_offer.max().over("agent_type", "project", "member"))
        .group_by(keys)
        .agg(
            pl.col(*numbers).sum(),
            pl.col("told_in", "instructed_in").drop_nulls().mode().min(),
            pl.col("first_seen_at").min(),
            pl.col("last_seen_at", "is_current").max(),
        )
    )
    measured = rates(sessions.rename({"untold_offers": "prompts"}), keys).drop("prompts", "chosen")
    facts = scope.sql(_FACTS.format(agents=agents)).lazy()
    is_described = pl.col("description_id").is_not_null()
    rows = (
        totals.join(measured.lazy(), on=keys, how="left", nulls_equal=True)
        .join(facts, on=["agent_type", "description_id"], how="left", nulls_equal=True)
        .with_columns(sessions=pl.col("clusters").fill_null(0))
        .with_columns(verdict=_verdict(), version=_version())
        .with_columns(
            pl.when(is_described).then(pl.col("^.*offers$", "sessions")).name.keep(),
            description_tokens=pl.col("description").map_elements(estimate_tokens, pl.Int64),
        )
    )
    order: tuple[str | pl.Expr, ...] = (
        *split,
        *(-pl.col(name).sum().over(*split, "agent_type") for name in ("chosen", "told")),
        "agent_type",
        -pl.col("last_seen_at").dt.epoch(),
        "description_id",
    )
    return rows.select(*split, *_COLUMNS).sort(order, nulls_last=True).collect(engine="in-memory")


def _verdict() -> pl.Expr:
    is_unlisted = pl.col("description_id").is_null()
    is_thin = (pl.col("untold_offers") < LEAST_PROMPTS) | (pl.col("sessions") < LEAST_SESSIONS)
    is_used = pl.sum_horizontal("runs", "subagent_calls", "scripted_told", "scripted_chosen", "is_session_agent") > 0
    return (
        pl.when(is_unlisted, pl.col("runs") == 0, pl.col("refused") > 0)
        .then(pl.lit(REFUSED))
        .when(pl.col("chosen") > 0)
        .then(pl.lit(CHOSEN))
        .when(is_thin, 2 * pl.col("instructed_offers") > pl.col("offers"))
        .then(pl.format(NOT_MEASURABLE + ": {} names it", "instructed_in"))
        .when(is_thin, ~is_unlisted)
        .then(pl.lit(TOO_LITTLE))
        .when(pl.col("told") > 0)
        .then(pl.lit(TOLD))
        .when(is_used | is_unlisted)
        .then(pl.lit("only used indirectly"))
        .otherwise(pl.lit(NEVER_USED))
    )


def _version() -> pl.Expr:
    return (
        pl.when(pl.col("description_id").is_null())
        .then(pl.lit("unknown"))
        .when(pl.col("is_current").not_())
        .then(pl.col("last_seen_at").dt.strftime("until %Y-%m-%d"))
        .when(pl.col("description_id").drop_nulls().n_unique().over("agent_type") > 1)
        .then(pl.col("first_seen_at").dt.strftime("since %Y-%m-%d"))
        .otherwise(pl.lit("current"))
    )


def offer_notes(scope: Scope, card: pl.DataFrame) -> list[str]:
    """What a reader of this scorecard must know about the offers behind it."""
    prompts, unknown = scope.sql(_OFFER_COVERAGE).row(0)
    notes = []
    if unknown:
        notes.append(
            f"What was on offer is unknown at {unknown:,} of {counted(prompts, 'prompt')}: clients before 2.1.178 wrote"
            " no listing. Calls there are counted as told or chosen, but have no rate."
        )
    if inferred := int(card["inferred_offers"].sum()):
        notes.append(f"Inferred from the dates of agent files: {counted(inferred, 'offer')}.")
    return notes


def trigger_rate(scope: Scope, by: Names | None = "week") -> pl.DataFrame:
    """Each description's trigger rate, as in the scorecard, split by time or by circumstance.

    `by` takes "day", "week", "month", "client_version", "project" and "member".

        usage.where(agent_type="code-reviewer").trigger_rate(by="client_version")
    """
    dimensions = {name: f"p.{name}" for name in ("client_version", "project", "member")}
    grouping = scope.grouping(by, dimensions, time="p.sent_at")
    sessions = scope.sql(f"""
        select {selected(grouping)} agent_type, description_id, p.session_id, min(p.sent_at) as first_at,
               count(*) as prompts, count(*) filter (is_chosen) as chosen
        from offers join prompts p using (prompt_id) where told_by is null and not is_scripted group by all""")
    keys = [*grouping, "agent_type", "description_id"]
    starts = sessions.group_by("description_id").agg(first_offered_at=pl.min("first_at"))
    return (
        rates(sessions, keys)
        .join(starts, on="description_id")
        .rename({"prompts": "untold_offers", "clusters": "sessions"})
        .select(*keys, "untold_offers", "chosen", "rate", "rate_low", "rate_high", "sessions", "first_offered_at")
        .sort(*grouping, "agent_type", "first_offered_at", "description_id")
    )


def unused_agents(scope: Scope) -> pl.DataFrame:
    """Custom agents that were on offer often enough to judge, and that nothing called or ran under any text.

    `description_tokens` estimates what each adds to every request.

        usage.where(since="30d").unused_agents()
    """
    return unused_in(scorecard(scope))


def unused_in(card: pl.DataFrame) -> pl.DataFrame:
    activity = pl.sum_horizontal("told", "chosen", "runs", "refused").sum().over("agent_type")
    is_judged = (pl.col("verdict") == NEVER_USED).any().over("agent_type")
    return (
        card.filter(activity == 0, is_judged, ~pl.col("is_built_in").fill_null(False))
        .group_by("agent_type")
        .agg(pl.col("offers").sum(), pl.col("description_tokens", "last_seen_at", "description").first())
        .sort(-pl.col("offers") * pl.col("description_tokens"), "agent_type")
    )


@in_one_reading
def scorecard_prompts(
    scope: Scope, agent_type: Names | None = None, number: str = "chosen", description_id: str | None = None
) -> pl.DataFrame:
    """The prompts behind a count in the scorecard, the latest first, with each trigger and its evidence.

    `number` is the count's column, such as "chosen", "told", "untold_offers" or "failed". There is one row
    for each thing counted, over all of the agent's texts unless `description_id` picks one.

        usage.scorecard_prompts("code-reviewer", "told")
    """
    if number not in _NUMBERS:
        raise SublensError(f"The scorecard has no count {number!r}. {did_you_mean(number, _NUMBERS)}")
    scope = scope.where(agent_type=agent_type)
    if description_id is not None:
        known = scope.sql("select description_id from descriptions").to_series()
        if description_id not in known:
            raise SublensError(f"No description {description_id!r} here. {did_you_mean(description_id, known)}")
    events = _EVENTS.format(agents=scope.unpriced("agents"))
    return scope.sql(
        f"""
        with counted as (from ({events}) where ({_NUMBERS[number]}) and coalesce(description_id = $id, $id is null)),
        first_calls as (
            select prompt_id, agent_type, arg_min(tool_use_id, (called_at, tool_use_id)) as call_id
            from archive.main.delegations where caller_run_id is null group by all
        )
        select seen_at, c.agent_type, c.project, p.text, coalesce(d."trigger", c.told_by) as "trigger",
               coalesce(d.trigger_evidence, c.told_in) as trigger_evidence, coalesce(c.outcome, d.outcome) as outcome,
               c.member, c.session_id, c.prompt_id, c.description_id
        from counted c
        left join first_calls f using (prompt_id, agent_type)
        left join _facts.prompts p on p.prompt_id = c.prompt_id
        left join archive.main.delegations d on d.tool_use_id = if(c.is_called, f.call_id, c.tool_use_id)
        order by seen_at desc, c.prompt_id, c.agent_type, outcome""",
        id=description_id,
    )
