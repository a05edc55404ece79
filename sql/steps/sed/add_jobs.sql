-- Record the requested jobs that have not been asked for before.
insert into sed_jobs
select
    job_id,
    $catalog,
    source_id,
    data_hash,
    host_fit_key,
    $settings_hash,
    (
        select coalesce(min(settings_run_id), $run_id) from sed_jobs
        where catalog = $catalog and settings_hash = $settings_hash
    ),
    xray_hash
from requested
where is_new
order by job_id;
