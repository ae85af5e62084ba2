create or replace view main.offers as
-- Ten parallel calls from one prompt are one choice, and the first one says whether it was told.
with marks as (
    select prompt_id, agent_type, bool_or(tool_use_id is not null) as is_called,
           arg_min_null(told_by, (tool_use_id is null, called_at, tool_use_id)) as told_by,
           arg_min_null(told_in, (tool_use_id is null, called_at, tool_use_id)) as told_in
    from (select prompt_id, listed_type as agent_type, tool_use_id, called_at, told_in,
                 case when "trigger" not in ('requested', 'auto') then "trigger" end as told_by
          from _derived.delegations where caller_run_id is null
          union all by name
          select prompt_id, agent_type, told_by, told_in from _derived.told where tool_use_id is null)
    group by prompt_id, agent_type
)
select o.prompt_id, o.description_id, o.agent_type, o.session_id, o.project, o.member, o.sent_at,
       m.told_by, m.told_in, coalesce(m.is_called, false) as is_called,
       coalesce(m.is_called and m.told_by is null, false) as is_chosen, o.is_inferred
from _derived.offered o left join marks m using (prompt_id, agent_type);

comment on view offers is 'One row per prompt and description on offer at that prompt. A prompt with no rows has an unknown offer.';
comment on column offers.prompt_id is 'The prompt.';
comment on column offers.description_id is 'The description.';
comment on column offers.agent_type is 'The agent that it describes.';
comment on column offers.session_id is 'The session it belongs to.';
comment on column offers.project is 'Short name of the session''s project.';
comment on column offers.member is 'Whose data it is: a bundle''s name, or the local user''s.';
comment on column offers.sent_at is 'When the prompt was sent.';
comment on column offers.told_by is 'mention, named, instructed or primed. NULL if nothing asked for this agent.';
comment on column offers.told_in is 'What asked for it, such as the prompt or CLAUDE.md.';
comment on column offers.is_called is 'Whether the main thread called it in this request, told or not.';
comment on column offers.is_chosen is 'Whether the main thread called it without being told.';
comment on column offers.is_inferred is 'Whether the offer comes from an agent file''s dates, because the client wrote no listing.';
