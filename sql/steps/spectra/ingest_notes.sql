-- What the user should know of the spectra that one run ingested.
select
    count(*) filter (z is null) as no_redshift,
    count(*) filter (mw_ebv is null) as no_position,
    count(*) filter (not is_flux_calibrated) as not_calibrated,
    count(*) filter (flux_calibration = 'relative' and is_flux_calibrated) as no_flux_scale,
    count(*) filter (has_estimated_errors) as estimated_errors,
    count(*) filter (instrument_sigma_km_s is null and survey <> 'sdss') as no_resolution,
    count(*) filter (mw_ebv_origin = 'sfd_coarse') as coarse_map
from spectrum_inputs
where run_id = $run_id
