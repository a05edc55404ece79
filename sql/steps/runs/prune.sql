-- Withdraw the requests of the runs in `pruned`. In a set that is shown or named, withdraw only those that a later
-- run of the same set has answered, with a result and not with a worker's death.
create temporary table kept_runs as
from set_runs semi join (from stored_sets where is_shown or name is not null) using (subject, settings_run_id);

delete from sed_requests where run_id in (from pruned except select run_id from kept_runs);

delete from sed_requests
where (run_id, job_id) in (
    select (run_id, job_id)
    from sed_requests
    inner join sed_jobs using (job_id)
    qualify run_id in (from pruned) and run_id < max(run_id) filter (
        job_id in (select job_id from sed_job_fits where status not in ('worker_crashed', 'timed_out'))
    ) over (partition by settings_run_id, source_id)
);

delete from decomposition_requests
where run_id in (from pruned) and (run_id, method) not in (select (run_id, subject) from kept_runs);

delete from decomposition_requests
where (run_id, method, spectrum_id) in (
    select (run_id, method, spectrum_id)
    from run_decompositions
    inner join decomposition_settings using (run_id, method)
    qualify run_id in (from pruned) and run_id < max(run_id) filter (
        status not in ('not_fitted', 'worker_crashed', 'timed_out')
    ) over (partition by settings_run_id, method, spectrum_id)
);

delete from population_run_fits
where run_id in (from pruned) and (run_id, settings_run_id, population) not in (select key from kept_populations);

delete from population_run_draws
where (run_id, settings_run_id, population) not in (select (run_id, settings_run_id, population) from population_run_fits);

delete from experiment_trials where run_id in (from pruned) and run_id < (select max(run_id) from experiment_trials);
