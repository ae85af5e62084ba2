create or replace view main.prompts as
select p.prompt_id, t.session_id, t.project, t.member, p.sent_at, p.text, p.is_text_cut, p.command, p.is_local,
       p.is_scripted, p.is_plan_mode, p.client_version, p.entrypoint
from _facts.prompts p left join _derived.threads t using (thread_id);

comment on view prompts is 'One row per thing a person typed.';
comment on column prompts.prompt_id is 'The uuid of its line, the same in every copy of the session.';
comment on column prompts.session_id is 'The session it belongs to.';
comment on column prompts.project is 'Short name of the session''s project.';
comment on column prompts.member is 'Whose data it is: a bundle''s name, or the local user''s.';
comment on column prompts.sent_at is 'When it was sent.';
comment on column prompts.text is 'Its first 2,000 characters, with secrets masked. NULL where text is not stored.';
comment on column prompts.is_text_cut is 'Whether it was longer than that.';
comment on column prompts.command is 'The slash command, or ! and the program for a shell command. NULL for plain text.';
comment on column prompts.is_local is 'Whether the client handled it without the model, as it does /model. Such a prompt starts no request.';
comment on column prompts.is_scripted is 'Whether it came through -p or the SDK.';
comment on column prompts.is_plan_mode is 'Whether plan mode was on.';
comment on column prompts.client_version is 'Version of Claude Code.';
comment on column prompts.entrypoint is 'How the client was started.';
