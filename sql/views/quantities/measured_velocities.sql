-- One row per measurement of a spectrum: the velocity of the source, from the feature that tells it best.
create or replace view measured_velocities as
with scatters (feature, scatter_km_s) as (
    -- Roughly how far each feature strays from the velocity of the galaxy.
    values
    ('stars', 15), ('halpha_narrow', 30), ('nii', 30), ('oii', 50), ('oiii', 60),
    ('mgii', 200), ('halpha', 300), ('hbeta', 400), ('ciii', 400)
),

features as (
    select measure_key, 'stars' as feature, stars_shift_km_s as shift_km_s, stars_shift_err_km_s as noise_km_s
    from measured_hosts
    union all
    select measure_key, line, peak_shift_km_s, peak_shift_err_km_s
    from measured_lines
    where status = 'ok' and flux > 5 * flux_err
),

weighed as (
    select *, sqrt(noise_km_s ** 2 + scatter_km_s ** 2) as error_km_s
    from features
    inner join scatters using (feature)
    where error_km_s < 1000
)

select
    measure_key,
    arg_min(feature, (error_km_s, feature)) as z_refined_from, -- The feature that gives z_refined: stars, or a line
    arg_min(shift_km_s, (error_km_s, feature)) as systemic_km_s, -- Velocity of the source, relative to the given redshift [km/s]
    min(error_km_s) as systemic_err_km_s -- Its one-sigma error, with the feature's usual scatter [km/s]
from weighed
group by measure_key;
