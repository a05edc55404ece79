-- One row per run, with how many results it has and how many of them the views show.
create or replace view run_summaries as
with kept as (
    select run_id from sed_requests semi join sed_job_fits using (job_id)
    union all
    select decomposition_requests.run_id from decomposition_requests semi join decomposition_fits using (fit_key)
    union all
    select run_id from measured_hosts
    union all
    select run_id from population_run_fits
    union all
    select run_id from experiment_trials
),

shown as (
    select run_id from sed_sources semi join sed_job_fits using (job_id)
    union all
    select run_id from decompositions where fit_key is not null and status != 'not_fitted'
    union all
    select run_id from measured_hosts semi join measurement_inputs using (measure_key)
    union all
    select run_id from population_fits
    union all
    select run_id from experiment_trials where run_id = (select max(run_id) from experiment_trials)
)

select
    runs.*,
    epoch(finished_at - started_at) as seconds, -- How long it took [s]
    coalesce(n_kept, 0) as n_results, -- Fits and measurements stored for it, its own or reused
    coalesce(n_shown, 0) as n_current -- Those that the views show
from runs
left join (select run_id, count(*) as n_kept from kept group by run_id) using (run_id)
left join (select run_id, count(*) as n_shown from shown group by run_id) using (run_id)
order by run_id;
