create or replace view main.descriptions as
select description_id, agent_type, description,
       coalesce(is_built_in, _derived.has_built_in_name(agent_type)) as is_built_in,
       case when description_id in (select description_id from _derived.rosters where not is_inferred)
            then 'listing' else 'definition' end as known_from
from _facts.descriptions;

comment on view descriptions is 'One row per distinct text of one agent''s description.';
comment on column descriptions.description_id is 'A hash of the name and the text.';
comment on column descriptions.agent_type is 'The agent''s name, with its plugin''s prefix.';
comment on column descriptions.description is 'The text as the model is offered it.';
comment on column descriptions.is_built_in is 'Whether it comes with Claude Code.';
comment on column descriptions.known_from is 'listing (a transcript shows it on offer) or definition (only an agent file has it).';
