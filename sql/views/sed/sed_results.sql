-- One row per source of each catalogue that has been fitted: its fit, with limits where that is all the data give.
-- Under Marshall et al.'s model, that is the fit of the family with the least AIC.
create or replace view sed_results as
with preferred as (
    select
        job_id,
        arg_min(family, family_rank(family, n_bands, n_parameters, akaike(chi2, variability_penalty, n_parameters))) as family
    from sed_job_fits
    group by job_id
),

fits as (
    select
        * exclude (catalog, source_id),
        model = 'marshall' or host_constrained as has_stars,
        has_stars or host_dust_is_seen as has_star_formation,
        model = 'marshall' or family = 'agn_galaxy' as has_agn
    from sed_run_fits
    semi join preferred using (job_id, family)
)

select
    catalog,
    source_id,
    ra,
    dec,
    coalesce(z_p50, z) as z, -- Redshift: the posterior's median if it is free, or else the catalogue's
    model,
    case when chi2 is not null then family end as family, -- agn_galaxy where agn_probability exceeds 0.9, or else galaxy; or the preferred one of Marshall et al.'s four
    coalesce(
        status, case when is_stale then 'stale' else 'not_fitted' end
    ) as status, -- ok, not_converged, no_redshift, too_few_bands, empty_prior, numerical_failure, worker_crashed, timed_out, stale (data changed since) or not_fitted
    coalesce(reliable, false) as reliable, -- Whether the fit has no flag that spoils it
    flags,
    agn_probability,
    host_constrained,
    case when not has_stars then log_mass_p95 end as log_mass_limit, -- 95% upper limit on log10 of the stellar mass, where the host is not seen [dex(solMass)]
    case when not has_star_formation then log_sfr_p95 end as log_sfr_limit, -- 95% upper limit on log10 of the star-formation rate, where neither stars nor dust are seen [dex(solMass/yr)]
    case when not has_agn then log_l_bol_p95 end as log_l_bol_limit, -- 95% upper limit on log10 of the AGN's bolometric luminosity, where no AGN is found [dex(erg/s)]
    fits.* exclude (
        run_id, job_id, model, family, status, reliable, flags, agn_probability, host_constrained, host_dust_is_seen,
        has_stars, has_star_formation, has_agn, log_mass_p95, log_sfr_p95, log_l3000_p95, log_l_bol_p95
    ) replace (
        case when has_stars then log_mass_p16 end as log_mass_p16, case when has_stars then log_mass_p50 end as log_mass_p50, case when has_stars then log_mass_p84 end as log_mass_p84,
        case when has_stars then log_mass_formed_p16 end as log_mass_formed_p16, case when has_stars then log_mass_formed_p50 end as log_mass_formed_p50, case when has_stars then log_mass_formed_p84 end as log_mass_formed_p84,
        case when has_stars then log_tau_v_p16 end as log_tau_v_p16, case when has_stars then log_tau_v_p50 end as log_tau_v_p50, case when has_stars then log_tau_v_p84 end as log_tau_v_p84,
        case when has_stars then rest_nuv_r_p16 end as rest_nuv_r_p16, case when has_stars then rest_nuv_r_p50 end as rest_nuv_r_p50, case when has_stars then rest_nuv_r_p84 end as rest_nuv_r_p84,
        case when has_stars then rest_u_v_p16 end as rest_u_v_p16, case when has_stars then rest_u_v_p50 end as rest_u_v_p50, case when has_stars then rest_u_v_p84 end as rest_u_v_p84,
        case when has_stars then rest_v_j_p16 end as rest_v_j_p16, case when has_stars then rest_v_j_p50 end as rest_v_j_p50, case when has_stars then rest_v_j_p84 end as rest_v_j_p84,
        case when has_stars then rest_g_r_p16 end as rest_g_r_p16, case when has_stars then rest_g_r_p50 end as rest_g_r_p50, case when has_stars then rest_g_r_p84 end as rest_g_r_p84,
        case when has_star_formation then log_sfr_p16 end as log_sfr_p16, case when has_star_formation then log_sfr_p50 end as log_sfr_p50, case when has_star_formation then log_sfr_p84 end as log_sfr_p84,
        case when has_star_formation then log_l_ir_p16 end as log_l_ir_p16, case when has_star_formation then log_l_ir_p50 end as log_l_ir_p50, case when has_star_formation then log_l_ir_p84 end as log_l_ir_p84,
        case when has_agn then log_l3000_p16 end as log_l3000_p16, case when has_agn then log_l3000_p50 end as log_l3000_p50, case when has_agn then log_l3000_p84 end as log_l3000_p84,
        case when has_agn then log_l_bol_p16 end as log_l_bol_p16, case when has_agn then log_l_bol_p50 end as log_l_bol_p50, case when has_agn then log_l_bol_p84 end as log_l_bol_p84,
        case when has_agn then log_l_dust_p16 end as log_l_dust_p16, case when has_agn then log_l_dust_p50 end as log_l_dust_p50, case when has_agn then log_l_dust_p84 end as log_l_dust_p84,
        case when has_agn then log_l6um_p16 end as log_l6um_p16, case when has_agn then log_l6um_p50 end as log_l6um_p50, case when has_agn then log_l6um_p84 end as log_l6um_p84,
        case when has_agn then ebv_p16 end as ebv_p16, case when has_agn then ebv_p50 end as ebv_p50, case when has_agn then ebv_p84 end as ebv_p84,
        case when has_agn then disc_slope_p16 end as disc_slope_p16, case when has_agn then disc_slope_p50 end as disc_slope_p50, case when has_agn then disc_slope_p84 end as disc_slope_p84
    ),
    sed_sources.z as catalog_z, -- Redshift in the catalogue
    run_id,
    job_id
from sed_sources
left join fits using (run_id, job_id);
