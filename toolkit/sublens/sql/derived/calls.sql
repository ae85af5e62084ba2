-- One row per Agent or Task call, with the run that it started or resumed.
create or replace temp table linked_calls as
with call_runs as (
    select tool_use_id, min(run_id) as run_id
    from (select tool_use_id, run_id from _derived.thread_calls join thread_runs using (thread_id)
          union all select tool_use_id, run_id from _derived.runs)
    group by tool_use_id
)
select c.tool_use_id, t.session_id, t.project, t.member, c.context_id, c.prompt_id as request_id,
       coalesce(c.prompt_id, t.prompt_id) as prompt_id, c.called_at, c.is_resume, c.task_label, c.client_version,
       r.outcome = 'refused' and (run.run_id is null or c.is_resume) as is_refused,
       if(is_refused, null, run.run_id) as run_id, nullif(t.run_id, run.run_id) as caller_run_id,
       coalesce(if(is_refused, c.agent_type, null), run.agent_type, c.agent_type,
                if(c.is_resume, null, 'general-purpose')) as agent_type,
       coalesce(if(is_refused, spellings.agent_type, null), run.agent_type, spellings.agent_type,
                if(c.is_resume, null, 'general-purpose')) as listed_type,
       case when is_refused then 'refused'
            -- A run that was resumed has had several ends, and each call in the foreground knows its own.
            when r.outcome <> 'refused' and epoch_ms(run.last_at) > epoch_ms(r.ended_at) + 2000 then r.outcome
            else coalesce(run.outcome, 'unfinished') end as outcome,
       if(is_refused, r.refusal, null) as refusal, if(is_refused, r.refusal_detail, null) as refusal_detail,
       l.roster_id
from _facts.calls c
left join _derived.threads t using (thread_id)
left join _facts.call_results r using (tool_use_id)
left join spellings on spellings.written = c.agent_type
left join call_runs using (tool_use_id)
left join _derived.runs run on run.run_id = call_runs.run_id
asof left join rosters_in_force l on l.context_id = c.context_id and l.effective_at <= c.called_at;
drop table thread_runs;
