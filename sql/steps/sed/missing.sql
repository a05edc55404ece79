-- The inputs of the requested jobs that have no result yet.
with observed as (
    select
        source_id,
        list(
            { 'band': band, 'flux': flux_ujy, 'error': flux_err_ujy, 'is_limit': status = 'upper_limit' }
        ) as measurements
    from photometry
    semi join bands using (catalog, band)
    where catalog = $catalog and status in ('detected', 'upper_limit')
    group by source_id
)

select job_id, source_id, z, redshift_err, distance_mpc, xrays, host_fraction, host_fraction_err, list_sort(coalesce(measurements, [])) as measurements
from requested
anti join sed_job_fits using (job_id)
left join observed using (source_id)
order by job_id
