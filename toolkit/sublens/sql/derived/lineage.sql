-- One row per run and ancestor, the run itself included. The bound ends cycles in damaged data.
create or replace table _derived.lineage as
with recursive ancestors as (
    select run_id, run_id as ancestor_id, parent_run_id as next_id, 0 as distance from run_facts
    union all
    select a.run_id, r.run_id, r.parent_run_id, a.distance + 1
    from ancestors a join run_facts r on r.run_id = a.next_id
    where a.distance < 32 and r.run_id <> a.run_id
)
select run_id, ancestor_id, distance from ancestors;
