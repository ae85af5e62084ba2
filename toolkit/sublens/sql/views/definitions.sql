create or replace view main.definitions as
with versions as (
    select distinct agent_type, scope, member, file, file_id, description_id, model, frontmatter, saved_at, replaced_at
    from _derived.definitions
)
select agent_type, scope, member, file, description_id, d.description, model, frontmatter::json as frontmatter,
       saved_at, nullif(replaced_at, 'infinity') as replaced_at
from versions left join (select description_id, description from _facts.descriptions) d using (description_id);

comment on view definitions is 'One row per version of an agent file.';
comment on column definitions.agent_type is 'The agent''s name, with its plugin''s prefix.';
comment on column definitions.scope is 'managed, project, user or plugin, in order of precedence.';
comment on column definitions.member is 'Whose data it is: a bundle''s name, or the local user''s.';
comment on column definitions.file is 'Its path. NULL for a definition from a bundle.';
comment on column definitions.description_id is 'Its row in descriptions.';
comment on column definitions.description is 'The text as the model would be offered it.';
comment on column definitions.model is 'The model that it declares.';
comment on column definitions.frontmatter is 'All of its fields, with secrets masked.';
comment on column definitions.saved_at is 'The date of the commit, or else of the file.';
comment on column definitions.replaced_at is 'When it was changed or removed. NULL while it holds.';
