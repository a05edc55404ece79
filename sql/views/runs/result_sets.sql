-- One row per set of results: all that one command made of one catalogue or method with the same settings.
create or replace view result_sets as
with answered as (
    select run_id, catalog as subject, source_id as object_id
    from sed_requests
    inner join sed_jobs using (job_id)
    semi join sed_job_fits using (job_id)
    union all
    select decomposition_requests.run_id, method, spectrum_id
    from decomposition_requests
    semi join decomposition_fits using (fit_key)
    union all
    select run_id, subject, measure_key::varchar from measured_hosts inner join set_runs using (run_id)
),

counted as (
    select subject, settings_run_id, count(distinct object_id) as n_results, max(run_id) as last_run_id
    from set_runs
    left join answered using (run_id, subject)
    group by subject, settings_run_id
)

select
    stored_sets.*,
    n_results, -- Objects with a stored result. A run of measure counts those of both its methods together
    last_run_id -- The latest run with these settings
from stored_sets
inner join counted using (subject, settings_run_id)
order by command, subject, settings_run_id;
