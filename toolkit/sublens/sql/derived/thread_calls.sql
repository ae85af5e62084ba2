-- Which calls or other launches started or resumed which thread.
create or replace table _derived.thread_calls as
with by_id as (
    select l.thread_id, l.tool_use_id from _facts.links l semi join _facts.threads using (thread_id)
),
-- Without ids, the link is the text of the task, sent while the call was open.
by_task as (
    select t.thread_id, c.tool_use_id,
           dense_rank() over (partition by t.task_id order by t.started_at, t.thread_id) as thread_order,
           dense_rank() over (partition by t.task_id order by c.called_at, c.tool_use_id) as call_order
    from (from _facts.threads anti join by_id using (thread_id)) t
    join _facts.links l on l.thread_id = t.task_id
    join (from _facts.calls anti join by_id using (tool_use_id)) c on c.tool_use_id = l.tool_use_id
    left join _facts.call_results r on r.tool_use_id = c.tool_use_id
    where epoch_ms(t.started_at) >= epoch_ms(c.called_at) - 1000
      and (r.outcome is null or t.started_at <= r.ended_at)
      and coalesce(r.refusal, 'other') in ('user', 'sibling failed', 'other')
)
from by_id
union all
-- Parallel calls with the same task are paired in order.
select thread_id, arg_min(tool_use_id, (abs(thread_order - call_order), call_order)) from by_task group by thread_id;
