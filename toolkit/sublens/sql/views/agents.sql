create or replace view main.agents as
with own as (
    select run_id, count(*) as turns, count(*) - count(cost_usd) as unpriced_turns, sum(cost_usd) as cost_usd
    from _derived.turns_priced_as(null) where run_id is not null group by run_id
),
-- With one join and one use of `own`, DuckDB skips all pricing for a query that asks for no cost.
costs as (
    select ancestor_id as run_id, sum(cost_usd) as tree_cost_usd, max(turns) filter (distance = 0) as turns,
           max(unpriced_turns) filter (distance = 0) as unpriced_turns, max(cost_usd) filter (distance = 0) as cost_usd
    from _derived.lineage join own using (run_id) group by ancestor_id
)
select r.run_id, r.agent_id, r.session_id, r.project, r.member, r.prompt_id, r.agent_type, r.is_built_in, r.origin,
       r.tool_use_id, r.parent_run_id, r.depth, r.is_background, r.outcome, r.started_at,
       case when r.outcome <> 'unfinished' then r.last_at end as ended_at, r.last_at as last_seen_at,
       r.task_label, r.declared_model, r.asked_model, r.client_version, r.has_transcript, r.result_bytes,
       c.turns, c.unpriced_turns, c.cost_usd, c.tree_cost_usd
from _derived.runs r left join costs c using (run_id);

comment on view agents is 'One row per subagent run. A resumed agent stays one run.';
comment on column agents.run_id is 'sublens''s id for the run.';
comment on column agents.agent_id is 'The client''s id, which different runs can share. NULL for 1.0 clients.';
comment on column agents.session_id is 'The session it belongs to.';
comment on column agents.project is 'Short name of the session''s project.';
comment on column agents.member is 'Whose data it is: a bundle''s name, or the local user''s.';
comment on column agents.prompt_id is 'The prompt that led to it, at any depth.';
comment on column agents.agent_type is 'The type that ran. NULL where nothing records it.';
comment on column agents.is_built_in is 'Whether the type comes with Claude Code.';
comment on column agents.origin is 'call, teammate, skill, workflow, subtask, internal (billed, but no delegation) or unknown.';
comment on column agents.tool_use_id is 'The call that started it, for call and teammate.';
comment on column agents.parent_run_id is 'The run that started it. NULL under the main thread.';
comment on column agents.depth is '1 under the main thread.';
comment on column agents.is_background is 'Whether its parent went on while it ran.';
comment on column agents.outcome is 'completed, failed, max_turns, stopped or unfinished (no end is recorded).';
comment on column agents.started_at is 'When it started.';
comment on column agents.ended_at is 'When it ended. NULL if unfinished.';
comment on column agents.last_seen_at is 'The last sign of it, finished or not.';
comment on column agents.task_label is 'The short label that the caller gave the task.';
comment on column agents.declared_model is 'The model in its definition at that time, inherit if it names none. NULL where no dated file is known.';
comment on column agents.asked_model is 'The call''s model argument.';
comment on column agents.client_version is 'Version of Claude Code.';
comment on column agents.has_transcript is 'Whether its own lines were loaded. If not, its turns are missing or incomplete.';
comment on column agents.result_bytes is 'Size of the report that it handed back.';
comment on column agents.turns is 'Its own turns. NULL where none is recorded.';
comment on column agents.unpriced_turns is 'How many of them the costs leave out.';
comment on column agents.cost_usd is 'Cost of its own turns.';
comment on column agents.tree_cost_usd is 'Cost with all of its descendants.';
