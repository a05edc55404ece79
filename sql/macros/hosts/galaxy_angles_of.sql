-- The view galaxy_angles, for any rows of spectrum_population.
create or replace macro galaxy_angles_of(fits) as table
-- A galaxy's fit often has a slightly negative AGN, and so no angles. Its own coefficients still give them.
with from_coefficients as (
    select
        fit_key,
        degrees(atan(sum(coefficient) filter (mode = 2) / nullif(sum(coefficient) filter (mode = 1), 0))) as phi,
        degrees(acos(sum(coefficient) filter (mode = 3) / nullif(sqrt(sum(coefficient ** 2)), 0))) as theta
    from fit_coefficients
    semi join (select fit_key from decomposition_fits where status = 'unphysical_agn') using (fit_key)
    where component = 'host'
    group by fit_key
)

select
    spectrum_id,
    method,
    case when is_agn then 'hosts' else 'inactive' end as population,
    coalesce(phi_host, phi) as phi_host,
    coalesce(theta_host, theta) as theta_host,
    settings_run_id
from query_table(fits)
left join from_coefficients using (fit_key)
where has_host or (passes_snr and is_inactive and status in ('ok', 'unphysical_agn'));
