create or replace view main.members as
select member, covered_from, covered_until, false as is_local from _facts.coverage
union all
select s.member, min(s.started_at), max(a.loaded_at), true
from _derived.sessions s, _facts.archive a where not s.is_from_bundle group by s.member;

comment on view members is 'One row per member and stretch of time that their data speaks for.';
comment on column members.member is 'A bundle''s name, or the local user''s.';
comment on column members.covered_from is 'The start of a bundle''s period, or else the first session.';
comment on column members.covered_until is 'The end of a bundle''s period, or the last load.';
comment on column members.is_local is 'Whether it comes from transcripts and not from a bundle.';
