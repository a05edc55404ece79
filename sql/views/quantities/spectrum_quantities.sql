-- One row per spectrum and method: its class, the black hole, the AGN's continuum and lines, and the host's stars.
create or replace view spectrum_quantities as
-- Through the macros, measurement_inputs is planned and computed once rather than for each part.
with inputs as (from measurement_inputs),

lines as (from emission_lines_of('inputs')),

continua as (from agn_continua_of('inputs')),

masses as (
    select
        *,
        max(blueshift_km_s) over (partition by spectrum_id, method)
            as civ_blueshift_km_s -- How far C IV's median lies to the blue of z_refined, or else of the given redshift [km/s]
    from black_hole_masses_of('inputs', 'lines', 'continua')
    -- Without a mass, the status is that of the first line that the spectrum covers.
    qualify row_number() over (
        partition by spectrum_id, method order by status <> 'ok', status = 'not_covered', doubt is not null, preference
    ) = 1
),

bolometric as (
    from continua
    where log_l_bol is not null
    qualify row_number() over (partition by spectrum_id, method order by rest_aa desc) = 1
)

select
    spectrum_id,
    method,
    inputs.status,
    spectral_class,
    reliable,
    flags,
    inputs.z,
    z_refined,
    z_refined_err,
    inputs.decomposition_status,
    inputs.has_components,
    masses.status as mass_status, -- ok, or why there is no black-hole mass
    case when masses.status = 'ok' then masses.line end as mass_line, -- The line that gives the mass: hbeta, else mgii, halpha or civ
    log_mass_bh,
    log_mass_bh_err,
    civ_blueshift_km_s,
    bolometric.log_l_bol, -- Bolometric luminosity of the AGN, from 5100, or else 3000 or 1350 Angstrom [log10(erg/s)]
    bolometric.log_l_err as log_l_bol_err, -- Its one-sigma error, without the correction's [dex]
    -- 1.257e38 erg/s is the Eddington limit of one solar mass.
    bolometric.log_l_bol - log10(1.257e38) - log_mass_bh as log_eddington_ratio, -- Bolometric over Eddington luminosity [dex]
    -- Where one continuum gives both the mass and the luminosity, its errors partly cancel.
    sqrt(
        log_mass_bh_err ** 2 + bolometric.log_l_err ** 2
        - case when masses.rest_aa = bolometric.rest_aa then 2 * continuum_term_err * bolometric.log_l_err else 0 end
    ) as log_eddington_ratio_err, -- Its one-sigma error, from the measurements alone [dex]
    optical.status as l5100_status, -- ok, or why there is no log_l5100
    optical.log_l as log_l5100, -- Lambda L_lambda of the AGN at rest 5100 Angstrom [log10(erg/s)]
    optical.log_l_err as log_l5100_err, -- Its one-sigma error [dex]
    optical.log_l_total as log_l5100_total, -- The same with the starlight in the spectrum [log10(erg/s)]
    ultraviolet.status as l3000_status, -- ok, or why there is no log_l3000
    ultraviolet.log_l as log_l3000, -- Lambda L_lambda of the AGN at rest 3000 Angstrom [log10(erg/s)]
    ultraviolet.log_l_err as log_l3000_err, -- Its one-sigma error [dex]
    far_ultraviolet.status as l1350_status, -- ok, or why there is no log_l1350
    far_ultraviolet.log_l as log_l1350, -- Lambda L_lambda of the AGN at rest 1350 Angstrom [log10(erg/s)]
    far_ultraviolet.log_l_err as log_l1350_err, -- Its one-sigma error [dex]
    bpt_class,
    balmer_decrement,
    balmer_decrement_err,
    line_summaries.* exclude (spectrum_id, method),
    stars.* exclude (spectrum_id, method, observed_sigma_km_s, observed_sigma_err_km_s),
    case when better_z is null then host_mass_status else 'wrong_redshift' end as host_mass_status,
    case when better_z is null then log_mass_host end as log_mass_host,
    case when better_z is null then log_mass_host_err end as log_mass_host_err,
    case when better_z is null then host_mass_aperture end as host_mass_aperture,
    better_z,
    inputs.run_id
from inputs
join masses using (spectrum_id, method)
join (from continua where rest_aa = 5100) as optical using (spectrum_id, method)
join (from continua where rest_aa = 3000) as ultraviolet using (spectrum_id, method)
join (from continua where rest_aa = 1350) as far_ultraviolet using (spectrum_id, method)
join spectrum_classes_of('inputs') using (spectrum_id, method)
join refined_redshifts_of('inputs') using (spectrum_id, method)
left join measured_ratios using (measure_key)
join line_summaries_of('lines') as line_summaries using (spectrum_id, method)
join host_quantities_of('inputs') as stars using (spectrum_id, method)
join host_masses using (spectrum_id, method)
left join bolometric using (spectrum_id, method);
