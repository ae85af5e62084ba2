-- Which calls or other launches started or resumed which thread.
create or replace table _derived.thread_calls as
with by_id as (
    select l.thread_id, l.tool_use_id from _facts.links l semi join _facts.threads using (thread_id)
),
-- Without ids, the link is the text of the task, sent while the call was open.
by_task as (
    select t.thread_id, t.task_id, c.tool_use_id,
           dense_rank() over (partition by t.task_id order by t.started_at, t.thread_id) as thread_order,
           dense_rank() over (partition by t.task_id order by c.called_at, c.tool_use_id) as call_order
    from (from _facts.threads anti join by_id using (thread_id)) t
    join _facts.links l on l.thread_id = t.task_id
    join (from _facts.calls anti join by_id using (tool_use_id)) c on c.tool_use_id = l.tool_use_id
    left join _facts.call_results r on r.tool_use_id = c.tool_use_id
    where epoch_ms(t.started_at) >= epoch_ms(c.called_at) - 1000
      and (r.outcome is null or t.started_at <= r.ended_at)
      and coalesce(r.refusal, 'other') in ('user', 'sibling failed', 'other')
),
-- 2.0 clients give a forked skill one id in its result and another in its file.
by_time as (
    select t.thread_id, launch.tool_use_id
    from (from _facts.threads anti join by_id using (thread_id) where origin = 'skill') t
    asof join (select session_id, tool_use_id, seen_at
               from _facts.threads join by_id using (thread_id) join _facts.endings using (thread_id)
               where origin = 'skill' and has_transcript is null and outcome = 'completed') launch
        on launch.session_id = t.session_id and launch.seen_at >= t.started_at
    anti join by_task using (thread_id)
)
from by_id
union all
from by_time
union all
-- Parallel calls with the same task are paired in order, and a call starts only one of them.
select thread_id, tool_use_id
from (from by_task
      qualify row_number() over (partition by thread_id order by abs(thread_order - call_order), call_order) = 1)
qualify row_number() over (partition by task_id, tool_use_id order by abs(thread_order - call_order), thread_order) = 1;
