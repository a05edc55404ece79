-- One row per posterior draw of each current fit: by default 1,000 for each source, and under Marshall et al.'s model each family.
create or replace view sed_samples as
select
    catalog,
    source_id,
    sed_job_draws.* exclude (job_id),
    log_l3000 + log_bolometric_correction as log_l_bol -- log10 of the AGN's bolometric luminosity [dex(erg/s)]
from sed_job_draws
inner join sed_sources using (job_id)
inner join sed_run_models using (run_id);
