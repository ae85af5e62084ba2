-- The roster at each prompt that started a request, where one is known.
create or replace table _derived.prompt_rosters as
select p.prompt_id, p.context_id, t.session_id, t.project, t.member, p.sent_at, l.roster_id
from (from _facts.prompts semi join rosters_in_force using (context_id) where not is_local) p
asof join rosters_in_force l on l.context_id = p.context_id and l.effective_at <= p.sent_at
left join _derived.threads t using (thread_id);

-- The offers without what came of them, for queries that need no more.
create or replace view _derived.offered as
from _derived.prompt_rosters join _derived.rosters using (roster_id);
