-- Each name of an agent as it was written, with the listed name that it stands for.
-- The client matches loosely: `Code Reviewer` runs `code-reviewer`.
create or replace temp table spellings as
select written.agent_type as written,
       coalesce(arg_min(listed.agent_type, (listed.agent_type <> written.agent_type, listed.agent_type)), written.agent_type)
           as agent_type
from _facts.names written
left join (from _facts.names semi join _facts.descriptions using (agent_type)) listed using (full_hash)
group by written.agent_type;

-- For where neither a listing nor a meta file says so.
create or replace macro _derived.has_built_in_name(agent_type) as agent_type in (
    'Explore', 'Plan', 'general-purpose', 'claude', 'statusline-setup', 'claude-code-guide', 'Bash',
    'output-style-setup', 'fork', 'workflow-subagent');
