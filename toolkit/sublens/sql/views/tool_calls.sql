create or replace view main.tool_calls as
select c.tool_use_id, c.turn_id, o.session_id, o.project, o.member, o.run_id, o.agent_type, o.origin,
       coalesce(t.prompt_id, o.prompt_id) as prompt_id, c.tool, c.called_at, c.is_error,
       epoch_ms(c.ended_at) - epoch_ms(c.called_at) as duration_ms
from _facts.tool_calls c join _facts.turns t using (turn_id) left join _derived.threads o using (thread_id);

comment on view tool_calls is 'One row per tool use.';
comment on column tool_calls.tool_use_id is 'The API''s id for the call.';
comment on column tool_calls.turn_id is 'The response that made it.';
comment on column tool_calls.session_id is 'The session it belongs to.';
comment on column tool_calls.project is 'Short name of the session''s project.';
comment on column tool_calls.member is 'Whose data it is: a bundle''s name, or the local user''s.';
comment on column tool_calls.run_id is 'The subagent run. NULL on the main thread.';
comment on column tool_calls.agent_type is 'The type of that run.';
comment on column tool_calls.origin is 'What started that run. NULL on the main thread.';
comment on column tool_calls.prompt_id is 'The prompt that led to it.';
comment on column tool_calls.tool is 'The tool''s name.';
comment on column tool_calls.called_at is 'When it was called.';
comment on column tool_calls.is_error is 'Whether its result was an error. NULL where no result is recorded.';
comment on column tool_calls.duration_ms is 'From the call to its result, waiting for permission included.';
