-- The trigger rules, part 3 of 3: a call that was not told is `requested` or `auto`.
create or replace table _derived.delegations as
with requests as (
    select context_id, prompt_id, min(seen_at) as seen_at, arg_min(phrase, (seen_at, phrase)) as phrase
    from (select *, unnest(delegation_phrases) as phrase from _facts.passages)
    -- The bare word is as often the topic as a request. Standing text asks for nothing in particular.
    where phrase <> 'subagent' and kind <> 'standing'
    group by context_id, prompt_id
),
quoted as (
    -- A name is found however its words are joined. One that stands past the cut gets no quotation.
    select t.*, p.text,
           nullif(instr(translate(lower(p.text), '_ ', '--'), translate(lower(string_split(t.agent_type, ':')[-1]), '_ ', '--')), 0)
               as found_at
    from _derived.told t
    left join _facts.prompts p on p.prompt_id = if(t.told_in = 'the prompt', t.told_in_prompt_id, null)
    where t.tool_use_id is not null
)
select c.* exclude (context_id, request_id, roster_id), o.description_id, t.told_in,
       coalesce(t.told_by, if(r.seen_at <= c.called_at, 'requested', 'auto')) as "trigger",
       case "trigger"
           when 'auto' then 'nothing named it or asked for delegation'
           when 'requested' then 'the request asks for delegation: ' || r.phrase
           else concat(if("trigger" = 'primed', 'in an earlier request, ', null), t.told_in,
                       if(t.told_in = 'plan mode', ' was on', ' names ' || c.agent_type),
                       ': “' || regexp_replace(substr(t.text, t.found_at - least(t.found_at - 1, 30), 80), '\s+', ' ', 'g') || '”')
           end as trigger_evidence
from linked_calls c
left join quoted t using (tool_use_id)
left join requests r on r.context_id = c.context_id and r.prompt_id is not distinct from c.request_id
left join _derived.rosters o on o.roster_id = c.roster_id and o.agent_type = c.listed_type;
