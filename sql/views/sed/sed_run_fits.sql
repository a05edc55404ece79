-- One row per run, source and model family, whether or not the result is current.
-- Join sed_job_draws on job_id and family for an earlier run's draws.
create or replace view sed_run_fits as
select
    catalog,
    source_id,
    model,
    family,
    status,
    n_bands,
    chi2,
    chi2 / nullif(greatest(n_bands - n_parameters, 0), 0) as chi2_reduced, -- chi2 per degree of freedom, if there is one
    akaike(chi2, variability_penalty, n_parameters) as aic, -- Akaike information criterion, for Marshall et al.'s model
    sed_job_fits.* exclude (job_id, family, status, n_bands, chi2, flags, is_reliable, host_is_seen),
    coalesce(
        flags,
        case when chi2 is not null then list_filter([
            case when status != 'ok' then status end,
            case when chi2_reduced >= 3 then 'poor_fit' end,
            case when n_bands < 8 or chi2_reduced is null then 'few_bands' end
        ], lambda flag: flag is not null) end
    ) as flags, -- Reasons for doubt, which sed_flags explains
    coalesce(
        is_reliable, status = 'ok' and n_bands >= 8 and chi2_reduced < 3, false
    ) as reliable, -- Whether the fit has no flag that spoils it
    case
        when chi2 is not null then coalesce(host_is_seen, lightest_host_probability < 0.005, false)
    end as host_constrained, -- Whether the data, not the prior, bound the mass from below
    log_l3000_p16 + log_bolometric_correction as log_l_bol_p16, -- log10 of the AGN's bolometric luminosity: 16th percentile [dex(erg/s)]
    log_l3000_p50 + log_bolometric_correction as log_l_bol_p50, -- log10 of the AGN's bolometric luminosity: median [dex(erg/s)]
    log_l3000_p84 + log_bolometric_correction as log_l_bol_p84, -- log10 of the AGN's bolometric luminosity: 84th percentile [dex(erg/s)]
    log_l3000_p95 + log_bolometric_correction as log_l_bol_p95, -- log10 of the AGN's bolometric luminosity: 95th percentile [dex(erg/s)]
    used_xrays,
    settings_run_id,
    run_id, -- The run that asked for this result
    job_id
from sed_job_fits
inner join sed_requests using (job_id)
inner join sed_jobs using (job_id)
inner join sed_run_models using (run_id);
