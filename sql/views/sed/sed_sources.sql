-- One row per source of each catalogue that has been fitted, with the job that holds its result in the shown set.
create or replace view sed_sources as
with shown as (
    select run_id, command, subject from current_runs
),

current_hosts as (
    select arg_max(fit_key, decomposition_requests.run_id) as fit_key
    from decomposition_requests
    semi join spectra using (spectrum_id, data_checksum)
    semi join (select run_id, subject as method from shown) using (run_id, method)
    group by spectrum_id, method
),

latest as (
    select
        catalog,
        source_id,
        max(run_id) as run_id,
        arg_max(job_id, run_id) as job_id,
        arg_max(case when host_fit_key is null or fit_key is not null then data_hash else '' end, run_id) as fitted_hash,
        arg_max(xray_hash, run_id) as fitted_xray_hash
    from sed_requests
    semi join shown using (run_id)
    inner join sed_jobs using (job_id)
    left join current_hosts on host_fit_key = fit_key
    group by catalog, source_id
)

select
    catalog,
    source_id,
    ra,
    dec,
    z,
    run_id, -- The set's latest run that asked for this source
    case
        when fitted_hash = data_hash and coalesce(fitted_xray_hash = xray_hash, true) then job_id
    end as job_id, -- Its job; NULL if the data have changed since
    coalesce(fitted_hash != data_hash or fitted_xray_hash != xray_hash, false) as is_stale -- Whether they have
from sed_inputs
left join latest using (catalog, source_id)
where catalog in (select subject from shown where command = 'fit sed');
