create or replace view main.trial_runs as
select * exclude (parser_version) from _facts.trial_runs;

comment on view trial_runs is 'One row per attempt to replay a prompt under one description. No other table counts these runs.';
comment on column trial_runs.trial_run_id is 'The attempt''s id.';
comment on column trial_runs.trial_id is 'The trial that paid for it. A resumed trial keeps its id.';
comment on column trial_runs.question_id is 'A hash of the prompt, description, folder, other agents, model and step limit. Trials reuse its latest answer.';
comment on column trial_runs.agent_type is 'The agent on trial.';
comment on column trial_runs.ran_at is 'When the run ended.';
comment on column trial_runs.description is 'The description on offer.';
comment on column trial_runs.is_current is 'Whether that was the text in the agent''s file, and not a candidate.';
comment on column trial_runs.prompt_id is 'The archived prompt. NULL for one that the user wrote for the trial.';
comment on column trial_runs.prompt_text is 'The text sent, cut and masked like prompts.text. NULL where text is not stored.';
comment on column trial_runs.should_trigger is 'Whether the agent should be chosen for it.';
comment on column trial_runs.outcome is 'triggered, quiet or step_limit, which are answers; error, timeout or over_budget, which are not.';
comment on column trial_runs.is_triggered is 'Whether the model called the agent. NULL where the run gave no answer.';
comment on column trial_runs.agents_called is 'Every agent that the model called, in order. None of them started.';
comment on column trial_runs.error is 'Why the run gave no answer.';
comment on column trial_runs.cost_usd is 'Its cost as the client counted it. NULL where the client ended without saying.';
comment on column trial_runs.model is 'The model that the client asked for.';
comment on column trial_runs.client_version is 'Version of Claude Code.';
