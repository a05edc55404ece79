-- The rows of the view emission_lines. `inputs` names measurement_inputs, or a query of it.
create or replace macro emission_lines_of(inputs) as table
with wanted as (
    select unnest([
        'halpha', 'hbeta', 'mgii', 'ciii', 'civ', 'feii', 'halpha_narrow', 'hbeta_narrow', 'oiii', 'nii', 'sii', 'oi', 'oii'
    ]) as line -- halpha, hbeta, mgii, ciii and civ are broad; feii is 4434-4684 Angstrom; the others are narrow, or your own
    union
    select line from measured_lines
),

located as (
    select
        spectrum_id,
        method,
        line,
        coalesce(measured.status, nullif(given.status, 'ok'), 'not_measured') as status, -- ok, or why the line has no flux and width
        measured.* exclude (line, status),
        z,
        log_l_per_flux,
        case when kind != 'narrow' or observed_fwhm_err_km_s > 0.01 then 1 end as one_if_free,
        coalesce(
            instrument_sigma_at(wavelength_aa * (1 + z), instrument_curve_km_s, start_aa, stop_aa), instrument_sigma_km_s, 0
        ) as instrument_km_s
    from query_table(inputs) as given
    cross join wanted
    left join measured_lines as measured using (measure_key, line)
)

select
    spectrum_id,
    method,
    line,
    status,
    log10(flux) + log_l_per_flux as log_l, -- Luminosity of the line; NULL without a flux unit [log10(erg/s)]
    case when log_l is not null then log_error(flux, flux_err) end as log_l_err, -- One-sigma error of log_l [dex]
    log10(flux_limit) + log_l_per_flux as log_l_limit, -- Three-sigma upper limit, if not detected [log10(erg/s)]
    without_instrument(observed_fwhm_km_s, 2.35482 * instrument_km_s)
        as fwhm_km_s, -- Full width at half maximum, less the instrument's where that is known; NULL if unresolved [km/s]
    one_if_free * observed_fwhm_err_km_s * observed_fwhm_km_s / fwhm_km_s
        as fwhm_err_km_s, -- One-sigma error of fwhm_km_s; NULL if the fit held a narrow line's width at a limit [km/s]
    without_instrument(observed_dispersion_km_s, instrument_km_s)
        as dispersion_km_s, -- Line dispersion, the root of the profile's second moment, less the instrument's [km/s]
    one_if_free * observed_dispersion_err_km_s * observed_dispersion_km_s / dispersion_km_s
        as dispersion_err_km_s, -- Its one-sigma error [km/s]
    without_instrument(observed_w80_km_s, 2.5631 * instrument_km_s)
        as w80_km_s, -- Width that holds 80% of the flux, less the instrument's [km/s]
    one_if_free * observed_w80_err_km_s * observed_w80_km_s / w80_km_s as w80_err_km_s, -- Its one-sigma error [km/s]
    equivalent_width_aa, -- Rest-frame equivalent width, against the AGN's continuum if it is of type 1 and else the whole [Angstrom]
    * exclude (
        spectrum_id, method, line, status, measure_key, log_l_per_flux, instrument_km_s, equivalent_width_aa,
        observed_fwhm_err_km_s, observed_dispersion_err_km_s, observed_w80_err_km_s, one_if_free
    )
from located;
