-- One row per run, with all that can be known of it without its ancestors.
create or replace temp table run_facts as
with from_threads as (
    select run_id, min(started_by) as started_by, min(agent_id) as agent_id,
           arg_min(session_id, (has_transcript is null, thread_id)) as session_id,
           min(started_at) as started_at, bool_or(has_transcript) as has_transcript,
           min(client_version) as client_version, min(agent_type) as agent_type, bool_and(is_built_in) as is_built_in,
           max(origin) as origin, min(parent_thread_id) as parent_thread_id, min(depth) as depth,
           bool_or(is_background) as is_background, bool_or(is_stopped) as is_stopped,
           min(workflow_id) as workflow_id, min(task_label) as task_label
    from thread_runs group by run_id
),
-- A run that started has a row even if its file is gone.
from_results as (
    select left(md5(tool_use_id), 16) as run_id, tool_use_id as started_by
    from _facts.call_results semi join _facts.calls using (tool_use_id)
    anti join _derived.thread_calls using (tool_use_id)
    where outcome is distinct from 'refused'
),
started as (from from_threads union all by name from from_results),
run_calls as (
    select run_id, tool_use_id from _derived.thread_calls join thread_runs using (thread_id)
    union select run_id, started_by from from_results
),
results as (
    from run_calls join _facts.call_results using (tool_use_id)
    left join (select tool_use_id, is_resume from _facts.calls) using (tool_use_id)
),
signs as (
    select run_id, seen_at, outcome, is_own, result_bytes from _facts.endings join thread_runs using (thread_id)
    union all
    select run_id, e.seen_at, e.outcome, false, null from results r join _facts.endings e on e.thread_id = r.teammate_thread_id
    union all
    -- An error for a call whose agent did start is no refusal.
    select run_id, ended_at, case when outcome <> 'refused' then outcome when refusal = 'user' then 'stopped' else 'failed' end,
           false, result_bytes
    from results where outcome <> 'refused' or (outcome = 'refused' and is_resume is not true)
),
endings as (
    select run_id, min(seen_at) as first_seen_at, max(result_bytes) as result_bytes,
           max(seen_at) filter (is_own) as last_at,
           arg_max(outcome, (seen_at, outcome <> 'unfinished', outcome)) filter (is_own) as own_outcome,
           max(seen_at) filter (not is_own and outcome <> 'unfinished') as reported_at,
           arg_max(outcome, (seen_at, outcome)) filter (not is_own and outcome <> 'unfinished') as reported_outcome
    from signs group by run_id
),
workflows as (
    select workflow_id, min(thread_id) as thread_id, bool_or(is_background) as is_background
    from _facts.call_results where workflow_id is not null group by workflow_id
)
select s.run_id, if(s.agent_id like 'chain-%', null, s.agent_id) as agent_id,
       coalesce(caller.session_id, s.session_id) as session_id,
       case when s.origin = 'teammate' or r.teammate_thread_id is not null then 'teammate'
            when c.tool_use_id is not null then 'call'
            when s.workflow_id is not null then 'workflow'
            when s.started_by is not null and coalesce(s.origin, 'internal') = 'internal' then 'call'
            else coalesce(s.origin, 'unknown') end as run_origin,
       if(run_origin in ('call', 'teammate'), s.started_by, null) as tool_use_id,
       coalesce(s.agent_type, r.agent_type, spellings.agent_type, c.agent_type,
                if(not c.is_resume, 'general-purpose', null), if(run_origin = 'subtask', 'fork', null)) as agent_type,
       s.is_built_in, nullif(parent.run_id, s.run_id) as parent_run_id,
       coalesce(s.depth, if(run_origin = 'unknown', null, 1)) as depth,
       coalesce(r.is_background, w.is_background, s.is_background,
                if(r.outcome is not null or run_origin = 'skill', false, null)) as is_background,
       -- The parent's report holds unless the agent went on after it, or knows a worse end itself.
       case when e.reported_outcome is null or epoch_ms(e.last_at) > epoch_ms(e.reported_at) + 2000
                then if(s.is_stopped and e.own_outcome is distinct from 'completed', 'stopped', coalesce(e.own_outcome, 'unfinished'))
            when e.reported_outcome = 'completed' and e.own_outcome in ('failed', 'max_turns', 'stopped') then e.own_outcome
            else e.reported_outcome end as outcome,
       coalesce(s.started_at, c.called_at, e.first_seen_at) as started_at,
       coalesce(if(s.has_transcript, e.last_at, null), greatest(e.last_at, e.reported_at)) as last_at,
       coalesce(s.has_transcript, false) as has_transcript, coalesce(s.client_version, c.client_version) as client_version,
       c.prompt_id, c.model as asked_model, coalesce(c.task_label, s.task_label) as task_label, e.result_bytes
from started s
left join _facts.calls c on c.tool_use_id = s.started_by
left join _facts.call_results r on r.tool_use_id = s.started_by
left join _facts.threads caller on caller.thread_id = c.thread_id
left join workflows w on w.workflow_id = s.workflow_id
left join thread_runs parent on parent.thread_id = coalesce(c.thread_id, s.parent_thread_id, w.thread_id)
left join endings e on e.run_id = s.run_id
left join spellings on spellings.written = c.agent_type;
