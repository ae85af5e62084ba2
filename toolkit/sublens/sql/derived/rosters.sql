-- Clients before 2.1.178 wrote no listing. For their sessions, the agent files of that time stand in for one.
create or replace temp table inferred_listings as
select thread_id, list(description_id order by description_id) as description_ids,
       -1 - (md5_number_lower(description_ids::text) >> 1)::bigint as roster_id
from (
    select s.thread_id, arg_min(d.description_id, (d.precedence, d.version_id)) as description_id
    from _derived.sessions s join _derived.session_definitions d using (session_id)
    where try_cast(string_split(s.client_version, '.') as integer[]) < [2, 1, 178]
      and s.started_at >= d.saved_at and s.started_at < d.replaced_at
      and not exists (from _facts.denials x where x.place_id in (0, s.place_id, s.home_id)
                                              and x.rule in ('Agent', 'Agent(' || d.agent_type || ')'))
    group by s.thread_id, d.agent_type
)
group by thread_id;

-- One row per set of descriptions on offer, and description in it.
create or replace table _derived.rosters as
select roster_id, description_id, d.agent_type, roster_id < 0 as is_inferred
from (select roster_id, unnest(description_ids) as description_id
      from (select roster_id, description_ids from _facts.rosters
            union select roster_id, description_ids from inferred_listings))
join _facts.descriptions d using (description_id);
