-- One row per run. Depth, session and prompt come down from the run that the main thread started.
create or replace table _derived.runs as
with roots as (
    select run_id, arg_max(ancestor_id, distance) as root_id, max(distance) as distance from _derived.lineage group by run_id
),
-- With no call to say so, a run belongs to the last prompt before it. A typed skill's is written a moment late.
launched as (
    select run_id, session_id, epoch_ms(started_at) + 100 as started_ms from run_facts
    where run_origin in ('skill', 'subtask', 'workflow')
),
uncalled as (
    select r.run_id, p.prompt_id
    from launched r
    asof join (select session_id, epoch_ms(sent_at) as sent_ms, min(prompt_id) as prompt_id
               from _facts.prompts join (from _derived.sessions semi join launched using (session_id)) using (thread_id)
               group by all) p
        on p.session_id = r.session_id and p.sent_ms <= r.started_ms
),
declared as (
    select run_id, arg_min(coalesce(d.model, 'inherit'), (d.precedence, d.version_id)) as model
    from run_facts r join _derived.session_definitions d using (session_id, agent_type)
    where r.started_at >= d.saved_at and r.started_at < d.replaced_at
    group by run_id
)
select r.run_id, r.agent_id, root.session_id, s.project, s.member, coalesce(root.prompt_id, u.prompt_id) as prompt_id,
       r.agent_type,
       coalesce(r.is_built_in, declared.model is null and _derived.has_built_in_name(r.agent_type)) as is_built_in,
       r.run_origin as origin, r.tool_use_id, r.parent_run_id, (root.depth + roots.distance)::integer as depth,
       r.is_background, r.outcome, r.started_at, r.last_at, r.has_transcript, r.client_version,
       declared.model as declared_model, r.asked_model, r.task_label, r.result_bytes
from run_facts r
join roots using (run_id)
join run_facts root on root.run_id = roots.root_id
left join uncalled u on u.run_id = roots.root_id
left join declared on declared.run_id = r.run_id
left join _derived.sessions s on s.session_id = root.session_id;
drop table run_facts;
