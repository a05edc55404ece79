-- One row per catalogue and preferred family: its sources and how many are reliable.
create or replace view family_counts as
with extendedness as (
    select catalog, source_id, cmodel_mag - psf_mag as cmodel_minus_psf from photometry
    where band = 'hsc_g'
)

select
    catalog,
    family,
    count(*) as n_fitted, -- Sources that prefer the family
    count(*) filter (reliable) as n_reliable, -- Those that are reliable
    100 * n_fitted / sum(n_fitted) over (partition by catalog, settings_run_id) as percent_of_fitted, -- Share of all families [%]
    count(*) filter (is_close_call) as n_close_calls, -- Sources whose runner-up's AIC is within 1
    count(*) filter (is_agn_close_call) as n_agn_close_calls, -- Sources whose galaxy and composite AICs are within 1
    avg(z) filter (reliable) as mean_z, -- Mean redshift of the reliable sources
    avg(cmodel_minus_psf) filter (reliable) as mean_extendedness, -- Their mean cmodel less PSF magnitude in HSC g [mag]
    count(cmodel_minus_psf) filter (reliable) as n_extendedness, -- How many of them have both magnitudes
    settings_run_id
from sed_results
left join aic_margins using (catalog, source_id, family, settings_run_id)
left join extendedness using (catalog, source_id)
group by catalog, settings_run_id, family
order by catalog, settings_run_id, family;
