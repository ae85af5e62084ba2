-- What every row of a thread shares, so that the large views need one join.
create or replace table _derived.threads as
select thread_id, session_id, project, member, null::text as run_id, null::text as prompt_id,
       null::text as agent_type, null::text as origin
from _derived.sessions
union all
select t.thread_id, r.session_id, r.project, r.member, r.run_id, r.prompt_id, r.agent_type, r.origin
from thread_runs t join _derived.runs r using (run_id);
