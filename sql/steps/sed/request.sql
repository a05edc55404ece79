-- The jobs that a run asks for. A job keeps its id if it has been asked for before.
create temporary table requested as
with known as (
    select source_id, data_hash, xray_hash, host_fit_key, job_id from sed_jobs
    where catalog = $catalog and settings_hash = $settings_hash
),

wanted as (
    select * replace (case when $xrays then xray_hash end as xray_hash) from sed_inputs
    left join host_constraints using (source_id)
    where catalog = $catalog and ($source_ids::varchar[] is null or source_id in (select unnest($source_ids::varchar[])))
)

select
    wanted.*,
    known.job_id is null as is_new,
    coalesce(
        known.job_id,
        (select coalesce(max(job_id), 0) from sed_jobs) + row_number() over (order by known.job_id nulls first, wanted.source_id)
    ) as job_id
from wanted
left join known
    on wanted.source_id = known.source_id
    and wanted.data_hash = known.data_hash
    and wanted.xray_hash is not distinct from known.xray_hash
    and wanted.host_fit_key is not distinct from known.host_fit_key;
