-- One row per spectrum, method and line: broad Halpha, Hbeta and Mg II, and [O III] 5008.
create or replace view emission_lines as
select
    spectrum_id,
    method,
    line,
    coalesce(measured.status, inputs.status) as status, -- ok, or why the line has no flux and width
    log10(flux) + log_l_per_flux as log_l, -- Luminosity of the line; NULL without a flux unit [log10(erg/s)]
    case when log_l is not null then log_error(flux, flux_err) end as log_l_err, -- One-sigma error of log_l [dex]
    log10(flux_limit) + log_l_per_flux as log_l_limit, -- Three-sigma upper limit, if not detected [log10(erg/s)]
    without_instrument(observed_fwhm_km_s, 2.35482 * coalesce(instrument_sigma_km_s, 0))
        as fwhm_km_s, -- Full width at half maximum, less the instrument's where that is known; NULL if unresolved [km/s]
    observed_fwhm_err_km_s * observed_fwhm_km_s / fwhm_km_s as fwhm_err_km_s, -- One-sigma error of fwhm_km_s [km/s]
    measured.* exclude (measure_key, line, status, observed_fwhm_err_km_s),
    z
from measurement_inputs as inputs
cross join (values ('halpha'), ('hbeta'), ('mgii'), ('oiii')) as wanted (line)
left join measured_lines as measured using (measure_key, line);
