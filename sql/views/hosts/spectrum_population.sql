-- One row per fitted spectrum and method: its part in the statistics of Vanden Berk et al. 2006.
create or replace view spectrum_population as
with listed_agn as (
    select distinct sdss_spectrum_id(plate, mjd, fiber) as spectrum_id, true as is_listed
    from vanden_berk_agn
    inner join sources using (catalog, source_id)
)

select
    spectrum_id,
    method,
    not is_suspect and (is_broad_line_agn or is_listed is not null) as is_agn, -- Whether it is a broad-line AGN or in the paper's list, with no flag of doubt
    not (is_suspect or is_agn) and pipeline_class is not distinct from 'GALAXY' as is_inactive, -- Whether it is instead classed as a galaxy, with no flag of doubt
    coalesce(snr_i > 10, false) as passes_snr, -- Whether S/N > 10
    coalesce(is_agn and passes_snr and host_fraction > 0.1, false) as has_host, -- Whether it is an AGN with S/N > 10 and F_H > 0.1
    z,
    snr_i,
    morphology,
    host_fraction,
    phi_host,
    theta_host,
    phi_agn,
    theta_agn,
    status,
    fit_key,
    settings_run_id
from decompositions
inner join decomposition_settings using (run_id, method)
inner join spectrum_classes using (spectrum_id, method)
left join listed_agn using (spectrum_id)
-- A spectrum that the method cannot fit says nothing of its host, and is no failure to detect one.
where fit_key is not null;
