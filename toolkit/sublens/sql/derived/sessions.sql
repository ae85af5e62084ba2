-- One row per session, with its project, its member and its part of the client's running total.
create or replace table _derived.sessions as
with keyed as (
    select *, coalesce(nullif(remote, ''), folder_id::text) as project_key
    -- A session that was loaded after its checkout had gone takes the remote that the folder had before.
    from (select * replace (coalesce(nullif(remote, ''), max(remote) over (partition by folder_id, member)) as remote)
          from _facts.sessions)
),
short_names as (
    select project_key, max(remote) as remote,
           if(max(remote) <> '', string_split(max(remote), '/')[-1], min(folder_name)) as name
    from keyed where project_key is not null group by project_key
),
-- Different projects with one name are told apart without showing a path.
projects as (
    select project_key, name as short_name,
           case when count(*) over same_name = 1 then name
                when remote <> '' and count(*) filter (remote <> '') over same_name = 1 then name
                else name || '#' || left(md5(project_key), 4) end as name
    from short_names window same_name as (partition by name)
),
-- Resuming and forking carry the total on, so a session's part is its rise over the one before.
client_costs as (
    select thread_id, sum(rise) as client_cost_usd
    from (select thread_id,
                 total_usd - lag(total_usd, 1, 0) over (partition by counting_since order by total_usd, thread_id) as rise
          from _facts.client_totals)
    group by thread_id
),
-- A session that opens with copied history began with its first prompt of its own.
first_prompts as (select thread_id, min(sent_at) as sent_at from _facts.prompts group by thread_id),
renames as (select map(list(known_as), list(project)) as names from _derived.aliases)
select s.session_id, s.thread_id,
       coalesce(r.names[s.folder], r.names[s.remote], r.names[p.name], r.names[p.short_name], p.name) as project,
       if(s.is_from_bundle, s.member, a.local_member) as member,
       coalesce(f.sent_at, s.started_at) as started_at,
       s.client_version, s.entrypoint, s.session_agent, c.client_cost_usd, s.folder,
       nullif(s.remote, '') as remote, s.place_id, s.home_id, s.is_from_bundle
from keyed s
left join projects p using (project_key)
left join client_costs c using (thread_id)
left join first_prompts f using (thread_id)
cross join renames r
cross join _facts.archive a;
