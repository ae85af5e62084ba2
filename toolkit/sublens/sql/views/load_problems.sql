create or replace view main.load_problems as
select file, line, problem from _facts.problems;

comment on view load_problems is 'One row per line or file that could not be read.';
comment on column load_problems.file is 'The file''s path.';
comment on column load_problems.line is 'The line''s number. NULL for the file as a whole, or where the problem names the record.';
comment on column load_problems.problem is 'The cause.';
