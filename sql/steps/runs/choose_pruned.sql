-- The runs to prune: those given, or else all that this release made, since it may be unable to repeat another's.
-- "All" also spares a set that is not shown and whose last run did not finish, and may be meant to go on.
create temporary table pruned as
with unfinished as (
    select subject, settings_run_id
    from set_runs
    inner join (select run_id, status from runs) using (run_id)
    anti join (from stored_sets where is_shown) using (subject, settings_run_id)
    group by subject, settings_run_id
    having arg_max(status, run_id) in ('running', 'interrupted', 'failed')
)

select run_id from runs
where case
    when $run_ids::integer[] is not null then list_contains($run_ids::integer[], run_id)
    else
        agndb_version = $version
        and run_id not in (select run_id from set_runs semi join unfinished using (subject, settings_run_id))
end;
