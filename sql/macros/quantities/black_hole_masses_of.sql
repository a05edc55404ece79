-- The rows of the view black_hole_masses. It takes the names of measurement_inputs, emission_lines and agn_continua, or of queries of them.
create or replace macro black_hole_masses_of(inputs, lines, continua) as table
with broad as (
    select
        *,
        case when line = 'civ' then coalesce(systemic_km_s, 0) - median_shift_km_s end
            as blueshift_km_s, -- How far C IV's median lies to the blue of z_refined, or else of the given redshift [km/s]
        sqrt(median_shift_err_km_s ** 2 + coalesce(systemic_err_km_s, 600) ** 2) as blueshift_err_km_s,
        -- Winds widen C IV (Coatman et al. 2017, Eq. 4). The relation was not fitted to lines that lie to the red.
        case when line = 'civ' then 0.62 + 0.41 * greatest(blueshift_km_s, 0) / 1000 else 1 end as widening,
        case when line = 'civ' then log_error(widening, 0.41 * blueshift_err_km_s / 1000) else 0 end as log_widening_err
    from query_table(lines)
    inner join (select spectrum_id, method, measure_key from query_table(inputs)) using (spectrum_id, method)
    left join (select measure_key, better_z from measured_hosts) using (measure_key)
    left join measured_velocities using (measure_key)
)

select
    broad.spectrum_id,
    broad.method,
    broad.line,
    case
        when broad.status <> 'ok' then broad.status
        when better_z is not null then 'wrong_redshift'
        when broad.log_l is null then 'no_flux_unit'
        when continuum.status <> 'ok' then 'no_continuum'
        else 'ok'
    end as status, -- ok, the line's status, or no_continuum, no_flux_unit or wrong_redshift
    case when better_z is null then fwhm_km_s / widening end
        as virial_fwhm_km_s, -- The FWHM that gives the mass; C IV's is corrected for its blueshift [km/s]
    virial_log_mass(calibration, case when calibration.rest_aa is null then broad.log_l else continuum.log_l end, virial_fwhm_km_s)
        as log_mass_bh, -- Mass of the black hole [log10(solMass)]
    luminosity_slope * case when calibration.rest_aa is null then 0 else continuum.log_l_err end
        as continuum_term_err, -- The part of log_mass_bh_err that is from the continuum [dex]
    sqrt(
        (luminosity_slope * case when calibration.rest_aa is null then broad.log_l_err else continuum.log_l_err end) ** 2
        + width_slope ** 2 * (log_error(virial_fwhm_km_s, fwhm_err_km_s / widening) ** 2 + log_widening_err ** 2)
    ) as log_mass_bh_err, -- One-sigma error of log_mass_bh, from the measurements alone [dex]
    virial_log_mass(calibration, log_l_total, virial_fwhm_km_s)
        as log_mass_bh_total, -- The mass if the continuum keeps its starlight, as in quasar catalogues [log10(solMass)]
    blueshift_km_s,
    line_doubt(absorbed_share, chi2_reduced) as doubt, -- absorbed_line or poor_fit, if the width is in doubt
    broad.is_host_subtracted,
    calibration.rest_aa,
    preference,
    reference
from broad
inner join mass_calibrations as calibration on broad.line = calibration.line
left join query_table(continua) as continuum
    on broad.spectrum_id = continuum.spectrum_id and broad.method = continuum.method and calibration.rest_aa = continuum.rest_aa;
