-- The roster in force in each conversation from some moment on.
create or replace temp table rosters_in_force as
select context_id, effective_at, arg_max(roster_id, (listed_at, roster_id)) as roster_id
from _facts.listings where effective_at is not null group by context_id, effective_at
union all
select thread_id, make_timestamptz(0), roster_id from inferred_listings;
