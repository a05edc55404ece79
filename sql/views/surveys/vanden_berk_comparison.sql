-- One row per AGN in Table 2 of Vanden Berk et al. 2006: our values by the paper's method, beside its own.
create or replace view vanden_berk_comparison as
with paper as (
    select vanden_berk_agn.*, z, sdss_spectrum_id(plate, mjd, fiber) as spectrum_id
    from vanden_berk_agn
    inner join sources using (catalog, source_id)
),

bases as (
    select run_id, list_has_all(json_keys(template_checksums), [
        'yip/gal_eigenspec_Yip2004.fits', 'yip/qso_eigenspec_Yip2004_CZBIN1.fits'
    ]) as is_on_yips_modes
    from runs
)

select
    paper.catalog,
    paper.source_id,
    paper.spectrum_id, -- Name of the spectrum, PLATE-MJD-FIBER
    paper.z, -- The paper's redshift
    coalesce(ours.status, 'not_ingested') as status, -- ok, or why we have no host fraction
    case when paper.host_fraction is null then 'unphysical' else 'ok' end as paper_status, -- ok, or unphysical
    ours.morphology, -- Our morphology in imaging: resolved or unresolved
    paper.morphology as paper_morphology, -- The paper's morphology
    ours.snr_i, -- Our S/N per pixel in i
    paper.snr_i as paper_snr_i, -- The paper's S/N per pixel in i
    ours.host_fraction, -- Our host fraction
    paper.host_fraction as paper_host_fraction, -- The paper's host fraction
    case when is_on_yips_modes then ours.phi_agn end as phi_agn, -- Our first angle of the AGN, if on the paper's eigenspectra [deg]
    paper.phi_agn as paper_phi_agn, -- The paper's first angle of the AGN [deg]
    case when is_on_yips_modes then ours.theta_agn end as theta_agn, -- Our second angle of the AGN, if on the paper's eigenspectra [deg]
    paper.theta_agn as paper_theta_agn, -- The paper's second angle of the AGN [deg]
    case when is_on_yips_modes then ours.phi_host end as phi_host, -- Our first angle of the host, if on the paper's eigenspectra [deg]
    paper.phi_host as paper_phi_host, -- The paper's first angle of the host [deg]
    case when is_on_yips_modes then ours.theta_host end as theta_host, -- Our second angle of the host, if on the paper's eigenspectra [deg]
    paper.theta_host as paper_theta_host, -- The paper's second angle of the host [deg]
    luminosities.abs_g_agn, -- Our absolute g of the AGN [mag]
    paper.abs_g_agn as paper_abs_g_agn, -- The paper's absolute g of the AGN [mag]
    luminosities.abs_r_agn, -- Our absolute r of the AGN [mag]
    paper.abs_r_agn as paper_abs_r_agn, -- The paper's absolute r of the AGN [mag]
    luminosities.abs_g_host, -- Our absolute g of the host [mag]
    paper.abs_g_host as paper_abs_g_host, -- The paper's absolute g of the host [mag]
    luminosities.abs_r_host, -- Our absolute r of the host [mag]
    paper.abs_r_host as paper_abs_r_host -- The paper's absolute r of the host [mag]
from paper
left join decompositions as ours on paper.spectrum_id = ours.spectrum_id and ours.method = 'paper'
left join bases on ours.run_id = bases.run_id
left join component_luminosities as luminosities
    on paper.spectrum_id = luminosities.spectrum_id and luminosities.method = 'paper';
