-- One row per spectrum and method: the redshift of its stars or, failing those, of its most trustworthy line.
create or replace view refined_redshifts as
select
    spectrum_id,
    method,
    (1 + z) * exp(systemic_km_s / 299792.458) - 1 as z_refined, -- Redshift of the stars, or else of the most trustworthy line
    (1 + z) * systemic_err_km_s / 299792.458 as z_refined_err, -- Its one-sigma error
    velocities.* exclude (measure_key)
from measurement_inputs
left join (
    from measured_velocities anti join (from measured_hosts where better_z is not null) using (measure_key)
) as velocities using (measure_key);
