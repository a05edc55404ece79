-- One row per spectrum, method and broad line: the single-epoch mass. Its error leaves out the calibration's.
create or replace view black_hole_masses as
select
    broad.spectrum_id,
    broad.method,
    broad.line,
    case
        when broad.status <> 'ok' then broad.status
        when broad.log_l is null then 'no_flux_unit'
        when continuum.status <> 'ok' then 'no_continuum'
        else 'ok'
    end as status, -- ok, the line's status, or no_continuum or no_flux_unit
    virial_log_mass(calibration, case when calibration.rest_aa is null then broad.log_l else continuum.log_l end, fwhm_km_s)
        as log_mass_bh, -- Mass of the black hole [log10(solMass)]
    sqrt(
        (luminosity_slope * case when calibration.rest_aa is null then broad.log_l_err else continuum.log_l_err end) ** 2
        + (width_slope * log_error(fwhm_km_s, fwhm_err_km_s)) ** 2
    ) as log_mass_bh_err, -- One-sigma error of log_mass_bh, from the measurements alone [dex]
    virial_log_mass(calibration, log_l_total, fwhm_km_s)
        as log_mass_bh_total, -- The mass if the continuum keeps its starlight, as in quasar catalogues [log10(solMass)]
    luminosity_slope * case when calibration.rest_aa is null then 0 else continuum.log_l_err end
        as continuum_term_err, -- The part of log_mass_bh_err that is from the continuum [dex]
    broad.is_host_subtracted,
    calibration.rest_aa,
    preference,
    reference
from emission_lines as broad
join mass_calibrations as calibration on broad.line = calibration.line
left join agn_continua as continuum
    on broad.spectrum_id = continuum.spectrum_id and broad.method = continuum.method and calibration.rest_aa = continuum.rest_aa;
