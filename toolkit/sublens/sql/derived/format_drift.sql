-- Signs that a client writes something this sublens does not understand.
-- A stray case is normal, so a sign counts only from a tenth of a client version's cases.
create or replace table _derived.format_drift as
with checks as (
    select r.client_version, 'agent files match no call although their session''s file is there' as sign,
           r.origin = 'unknown' as is_odd
    from _derived.runs r join _derived.sessions s using (session_id)
    join _facts.threads main on main.thread_id = s.thread_id
    where r.has_transcript and main.has_transcript and r.origin <> 'internal'
    union all
    select coalesce(p.client_version, o.client_version), 'responses have no usage', t.input_tokens + t.output_tokens is null
    from _facts.turns t left join _facts.prompts p using (prompt_id) left join _facts.threads o on o.thread_id = t.thread_id
    -- The joins are the slow part, and most archives have no such response.
    where exists (from _facts.turns where input_tokens is null or output_tokens is null)
    union all
    select client_version, 'calls have no listing of agents before them', roster_id is null or roster_id < 0
    from linked_calls
    where caller_run_id is null and try_cast(string_split(client_version, '.') as integer[]) >= [2, 1, 178]
)
select client_version, sign, count(*) filter (is_odd) as odd_count, count(*) as checked_count,
       format('Format drift in Claude Code {}: {:,} of {:,} {}. A newer sublens may read them.',
              coalesce(client_version, '(version unknown)'), odd_count, checked_count, sign) as message
from checks group by client_version, sign
having odd_count * 10 >= checked_count;
