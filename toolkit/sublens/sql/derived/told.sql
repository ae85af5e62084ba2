-- The trigger rules, part 2 of 3: whether an agent was asked for, at each call and at each prompt with a roster.
create or replace table _derived.told as
with occasions as (
    select tool_use_id, request_id as prompt_id, context_id, listed_type as agent_type,
           called_at as since, called_at as until
    from linked_calls
    union all
    select null, prompt_id, context_id, agent_type, sent_at, 'infinity'::timestamptz
    from _derived.prompt_rosters join (select distinct context_id, agent_type from tellings) using (context_id)
),
-- Only the first of each sort matters, which keeps the joins in proportion to the length of a session.
in_request as (
    select context_id, prompt_id, agent_type, told_by, min(seen_at) as seen_at,
           arg_min({kind: kind, source: source, prompt_id: prompt_id}, (seen_at, kind, source)) as passage
    from tellings group by all
),
in_session as (
    -- CLAUDE.md and its like stand in every request once they are loaded.
    select context_id, agent_type, if(kind = 'standing', 'instructed', 'primed') as told_by, min(seen_at) as seen_at,
           arg_min({kind: kind, source: source, prompt_id: prompt_id}, (seen_at, kind, source)) as passage
    from tellings group by context_id, agent_type, kind = 'standing'
),
applying as (
    select o.tool_use_id, o.prompt_id, o.agent_type, t.told_by, t.seen_at, t.passage
    from occasions o join in_request t
        on t.context_id = o.context_id and t.agent_type = o.agent_type and t.prompt_id is not distinct from o.prompt_id
    where t.seen_at <= o.until
    union all
    select o.tool_use_id, o.prompt_id, o.agent_type, t.told_by, t.seen_at, t.passage
    from occasions o join in_session t using (context_id, agent_type)
    where t.seen_at <= o.since
),
-- The first rule that applies wins.
winners as (
    select tool_use_id, prompt_id, agent_type,
           arg_min({told_by: told_by, passage: passage},
                   (list_position(['mention', 'named', 'instructed', 'primed'], told_by), seen_at, passage)) as winner
    from applying group by all
)
select tool_use_id, prompt_id, agent_type, winner.told_by as told_by, winner.passage.prompt_id as told_in_prompt_id,
       case winner.passage.kind
           when 'prompt' then 'the prompt'
           when 'plan_mode' then 'plan mode'
           when 'command' then 'the body of ' || coalesce(winner.passage.source, 'a command or skill')
           when 'skill' then coalesce('the skill ' || winner.passage.source, 'a skill')
           when 'task' then 'the task from its parent'
           when 'message' then 'a message from another agent'
           when 'preamble' then 'a wrapper''s preamble'
           when 'hook' then coalesce(winner.passage.source, 'a hook')
           when 'standing' then coalesce(winner.passage.source, 'a standing instruction')
           else coalesce(winner.passage.source, 'an instruction file') end as told_in
from winners;
