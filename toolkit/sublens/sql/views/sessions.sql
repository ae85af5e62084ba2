create or replace view main.sessions as
select session_id, project, member, started_at, client_version, entrypoint, session_agent, client_cost_usd, folder, remote
from _derived.sessions;

comment on view sessions is 'One row per main conversation.';
comment on column sessions.session_id is 'The client''s id for the conversation.';
comment on column sessions.project is 'Short name of its git remote, or else of its folder. Settings can rename and merge projects.';
comment on column sessions.member is 'Whose data it is: a bundle''s name, or the local user''s.';
comment on column sessions.started_at is 'Its first prompt that is no copy from another session, or else its first line.';
comment on column sessions.client_version is 'Version of Claude Code when it began.';
comment on column sessions.entrypoint is 'How the client was started, such as cli or sdk-cli.';
comment on column sessions.session_agent is 'The agent that the whole session ran as (--agent).';
comment on column sessions.client_cost_usd is 'The part of the client''s own running total that this session added. NULL where it wrote none.';
comment on column sessions.folder is 'The project''s folder. NULL for a session from a bundle.';
comment on column sessions.remote is 'The git remote without credentials, where it could be read at load.';
