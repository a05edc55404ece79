-- The rows of the view refined_redshifts. `inputs` names measurement_inputs, or a query of it.
create or replace macro refined_redshifts_of(inputs) as table
select
    spectrum_id,
    method,
    (1 + z) * exp(systemic_km_s / 299792.458) - 1 as z_refined, -- Redshift of the stars, or else of the most trustworthy line
    (1 + z) * systemic_err_km_s / 299792.458 as z_refined_err, -- Its one-sigma error
    velocities.* exclude (measure_key)
from query_table(inputs)
left join (
    from measured_velocities anti join (from measured_hosts where better_z is not null) using (measure_key)
) as velocities using (measure_key);
