-- Resuming and branching repeat one run under several sessions. Threads are one run if they share
-- what started them, or an agent id and a first line.
create or replace temp table thread_runs as
with starts as (
    select thread_id, arg_min(tool_use_id, (c.is_resume, c.called_at, tool_use_id)) as started_by
    from _derived.thread_calls l
    left join (select tool_use_id, is_resume, called_at from _facts.calls) c using (tool_use_id)
    group by thread_id
),
copies as (
    select t.* exclude (file, first_uuid), coalesce(t.first_uuid, t.session_id) || t.agent_id as opening
    from _facts.threads t
    where t.agent_id is not null
      -- The rest of a 1.0 chain that has lost its head is no new run if its turns are known already.
      and (t.first_uuid is not null or t.agent_id not like 'chain-%' or t.thread_id in (select thread_id from _facts.turns))
),
openings as (select opening, min(started_by) as started_by from copies join starts using (thread_id) group by opening)
select * exclude (opening), left(md5(coalesce(started_by, opening)), 16) as run_id
from copies left join openings using (opening);
