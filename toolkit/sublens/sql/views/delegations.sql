create or replace view main.delegations as
select tool_use_id, session_id, project, member, prompt_id, run_id, caller_run_id, agent_type, called_at, is_resume,
       outcome, refusal, refusal_detail, "trigger", "trigger" in ('requested', 'auto') as is_chosen, told_in,
       trigger_evidence, description_id, task_label, client_version
from _derived.delegations;

comment on view delegations is 'One row per Agent or Task call, refused ones too.';
comment on column delegations.tool_use_id is 'The API''s id for the call.';
comment on column delegations.session_id is 'The session it belongs to.';
comment on column delegations.project is 'Short name of the session''s project.';
comment on column delegations.member is 'Whose data it is: a bundle''s name, or the local user''s.';
comment on column delegations.prompt_id is 'The prompt that led to it, at any depth.';
comment on column delegations.run_id is 'The run that it started or resumed.';
comment on column delegations.caller_run_id is 'The run that made the call. NULL for the main thread.';
comment on column delegations.agent_type is 'The type that ran; for a refused call, the type asked for.';
comment on column delegations.called_at is 'When it was called.';
comment on column delegations.is_resume is 'Whether it continued an earlier run.';
comment on column delegations.outcome is 'completed, failed, max_turns, stopped, refused (never started) or unfinished.';
comment on column delegations.refusal is 'Why it was refused: unknown agent, permission rule, concurrency limit, depth limit, bad input, sibling failed, user, hook or other.';
comment on column delegations.refusal_detail is 'The start of the client''s message.';
comment on column delegations.trigger is 'mention, named, instructed or primed (told); requested or auto (chosen).';
comment on column delegations.is_chosen is 'Whether the model picked the agent by itself.';
comment on column delegations.told_in is 'What told it, such as the prompt, CLAUDE.md or the body of a command.';
comment on column delegations.trigger_evidence is 'A few words to check the trigger by.';
comment on column delegations.description_id is 'The description on offer at the call. NULL where unknown.';
comment on column delegations.task_label is 'The short label that the caller gave the task.';
comment on column delegations.client_version is 'Version of Claude Code.';
