"""How often do we delegate?"""

from sublens.analysis.phrases import listed
from sublens.analysis.scope import Frame, Names, Scope, ordering, selected
from sublens.display import Answer
from sublens.text import counted

_OF_SESSION = {"project": "project", "member": "member", "session_id": "session_id"}
_OF_CALL = {
    **{name: f"d.{name}" for name in (*_OF_SESSION, "outcome", "trigger", "client_version")},
    "agent_type": "coalesce(d.agent_type, '(unknown)')",
    "source": "case r.is_built_in when true then 'built-in' when false then 'custom' else {unknown} end",
    "mode": "case r.is_background when true then 'background' when false then 'foreground' else {unknown} end",
    "depth": "if(d.caller_run_id is null, 1, caller.depth + 1)",
}
_UNKNOWN_RUN = "if(d.outcome = 'refused', 'refused', '(unknown)')"


def delegation_rate(scope: Scope, by: Names | None = None) -> Frame:
    """How many prompts and sessions led to a delegation, and how many delegations there were.

    `by`: project, member, session_id, day, week or month. A delegation is an Agent or Task call at any depth,
    refused or not. Commands that the client handles itself, such as /model, are not counted as prompts,
    nor is a session that holds nothing else.

        usage.delegation_rate(by="week")
    """
    grouping = scope.grouping(by, _OF_SESSION, time="happened_at")
    return scope.sql(f"""
        with asked as (
            -- A prompt delegated even if the call came after the period's end.
            select project, member, session_id, sent_at as happened_at, true as is_prompt,
                   prompt_id in (select prompt_id from archive.main.delegations
                                 where prompt_id is not null and {scope.where_sql("agent_type") or "true"})
                       as is_delegating
            from prompts where is_delegating or not is_local
        ),
        events as (from asked union all select project, member, session_id, called_at, false, true from delegations),
        counts as (
            select {selected(grouping)} count(distinct session_id) as sessions,
                   count(distinct session_id) filter (is_delegating) as delegating_sessions,
                   count(*) filter (is_prompt) as prompts,
                   count(*) filter (is_prompt and is_delegating) as delegating_prompts,
                   count(*) filter (not is_prompt) as delegations
            from events group by all
        )
        select *, delegating_prompts / nullif(prompts, 0) as delegating_share,
               delegations / nullif(prompts, 0) as delegations_per_prompt
        from counts order by {ordering(grouping, "delegations")}""")


def delegations(scope: Scope, by: Names | None = "agent_type") -> Frame:
    """Counts Agent and Task calls, refused ones too, and gives each group's share of them all.

    `by`: agent_type, source (built-in or custom), mode (foreground or background), depth, outcome, trigger,
    client_version, project, member, session_id, day, week or month.

        usage.delegations(by=["agent_type", "outcome"])
    """
    dimensions = {name: sql.format(unknown=_UNKNOWN_RUN) for name, sql in _OF_CALL.items()}
    grouping = scope.grouping(by, dimensions, time="d.called_at")
    return scope.sql(f"""
        with counts as (
            select {selected(grouping)} count(*) as delegations
            from delegations d
            left join archive.main.agents r on r.run_id = d.run_id
            left join archive.main.agents caller on caller.run_id = d.caller_run_id
            group by all
        )
        select *, delegations / nullif(sum(delegations) over (), 0) as delegation_share
        from counts order by {ordering(grouping, "delegations")}""")


def refusals(scope: Scope, by: Names | None = None) -> Frame:
    """Calls that never started, by reason, with the agents asked for.

    `by` splits further: project, member, session_id, day, week or month.
    """
    grouping = scope.grouping(by, _OF_SESSION, time="called_at") | {"reason": "coalesce(refusal, '(unknown)')"}
    return scope.sql(f"""
        select {selected(grouping)} count(*) as refusals,
               list_sort(list(distinct coalesce(agent_type, '(unknown)'))) as agent_types
        from delegations where outcome = 'refused' group by all order by {ordering(grouping, "refusals")}""")


def delegation_answer(scope: Scope) -> Answer:
    """How often work is delegated, to whom and with what result, in a few sentences."""
    rate = delegation_rate(scope).row(0, named=True)
    total = rate["delegations"]
    if not total:
        lines = [f"Nothing was delegated in this selection, which has {counted(rate['prompts'], 'prompt')}."]
    else:
        calls = delegations(scope, by=["agent_type", "source", "mode", "outcome"])

        def share(**group: str) -> str:
            return f"{calls.filter(**group)['delegations'].sum() / total:.0%}"

        busiest = delegations(scope).head(3).select("agent_type", "delegations").rows()
        lines = [
            f"{rate['delegating_share']:.0%} of prompts led to a delegation: "
            f"{rate['delegating_prompts']:,} of {rate['prompts']:,}."
            if rate["prompts"]
            else "Work was delegated, but no prompt is recorded.",
            f"That makes {counted(total, 'delegation')}, in {rate['delegating_sessions']:,} of "
            f"{counted(rate['sessions'], 'active session')}.",
            f"Called most: {listed([f'{name} ({count:,})' for name, count in busiest])}.",
            f"{share(source='custom')} went to custom agents, {share(mode='background')} ran in the background, "
            f"and {share(outcome='completed')} completed.",
        ]
    if uncalled := scope.sql("select count(*) from agents where origin not in ('call', 'teammate', 'internal')").item():
        lines.append(
            f"Not counted: {counted(uncalled, 'run')} with no Agent call, from skills, workflows, /subtask or "
            "a session whose file is gone."
        )
    return Answer("\n".join(lines))
