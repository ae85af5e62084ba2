create or replace view main.trial_runs as
select * exclude (parser_version) from _facts.trial_runs;

comment on view trial_runs is 'One row per prompt replayed under one description in a trial.';
comment on column trial_runs.trial_run_id is 'The row''s id.';
comment on column trial_runs.trial_id is 'The trial.';
comment on column trial_runs.agent_type is 'The agent.';
comment on column trial_runs.ran_at is 'When it ran.';
comment on column trial_runs.description is 'The description on offer.';
comment on column trial_runs.prompt_id is 'The archived prompt.';
comment on column trial_runs.prompt_text is 'The text sent.';
comment on column trial_runs.should_trigger is 'Whether the agent should be chosen.';
comment on column trial_runs.is_triggered is 'Whether it was. NULL after an error.';
comment on column trial_runs.error is 'The error.';
comment on column trial_runs.cost_usd is 'Its cost.';
