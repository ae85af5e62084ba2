-- Each version of an agent file, with the time for which it held.
create or replace view _derived.definitions as
select *, lead(saved_at, 1, 'infinity'::timestamptz) over (partition by member, place_id, file_id order by saved_at, version_id)
          as replaced_at
from (select d.* replace (case when d.file is null then d.member else a.local_member end as member)
      from _facts.definitions d, _facts.archive a)
qualify agent_type is not null;

-- The definitions that each session could see.
create or replace view _derived.session_definitions as
select s.session_id, d.*
from (select session_id, member, unnest([0, place_id, home_id]) as place_id from _derived.sessions) s
join _derived.definitions d using (member, place_id);
