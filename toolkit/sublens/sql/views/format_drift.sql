create or replace view main.format_drift as
select client_version, sign, odd_count, checked_count, message from _derived.format_drift;

comment on view format_drift is 'One row per client version and sign that sublens misreads it.';
comment on column format_drift.client_version is 'Version of Claude Code.';
comment on column format_drift.sign is 'What does not make sense.';
comment on column format_drift.odd_count is 'How often it was seen.';
comment on column format_drift.checked_count is 'Out of how many cases.';
comment on column format_drift.message is 'The same as a sentence.';
