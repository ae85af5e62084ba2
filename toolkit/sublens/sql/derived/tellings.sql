-- The trigger rules, part 1 of 3: which passages name which agent.
-- The parser stored each name-shaped word as a hash with its cues (transcripts/cues.py).
create or replace view _derived.namings as
with words as (select text_id, unnest(words) as word from _facts.texts),
hashes as (select distinct agent_type, unnest([full_hash, short_hash]) as hash from _facts.names)
select passage_id, agent_type, word & 255 as cues
from words join hashes on hash = word >> 8 join _facts.passages using (text_id)
union
select passage_id, agent_type, cues from _facts.namings;

create or replace temp table tellings as
with cued as (
    select p.*, n.agent_type,
           cues & 1 > 0 as is_mention,     -- @agent-NAME
           cues & 2 > 0 as is_called_agent, -- "the NAME agent", subagent_type: NAME, @NAME, NAMEエージェント
           cues & 4 > 0 as is_addressed,   -- "use NAME", "ask NAME", NAMEに, NAMEで
           cues & 8 > 0 as is_quoted,      -- `NAME`
           cues & 16 > 0 as is_compound,   -- a bare word-with-hyphens, outside a path
           cues & 32 > 0 as is_capitalised,
           cues & 64 > 0 as is_fenced,     -- in a code block or a line of a log
           cues & 128 > 0 as is_listed     -- heads a list item or fills a table cell, in a text about agents
    from _derived.namings n join _facts.passages p using (passage_id)
),
named as (
    from cued
    where is_mention or is_called_agent
       -- Names that are everyday words need more than to appear: "Plan the migration", "a general-purpose tool".
       or case when agent_type in ('claude', 'Bash', 'fork') then false
               when agent_type in ('Explore', 'Plan') then is_addressed and is_capitalised and not is_fenced
               when agent_type = 'general-purpose' then is_addressed
               when kind = 'prompt' then (is_addressed or is_quoted or is_compound) and not is_fenced
               else is_addressed or is_quoted or is_compound or is_listed end
)
select context_id, prompt_id, agent_type, seen_at, kind, source,
       case when kind <> 'prompt' then 'instructed' when is_mention then 'mention' else 'named' end as told_by
from named
union all
-- Plan mode's own instructions ask for these two.
select context_id, prompt_id, unnest(['Explore', 'Plan']), seen_at, kind, source, 'instructed'
from _facts.passages where kind = 'plan_mode';
