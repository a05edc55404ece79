-- The view hot_dust_relation, for any rows of population_sources.
create or replace macro hot_dust_relation_of(fits) as table
with residuals as (
    select
        catalog,
        unnest(populations) as population,
        settings_run_id,
        log_disc_luminosity(5100, log_ratio_5100, log_l3000_p50, disc_slope_p50) as log_l5100,
        jun_im_log_l_dust(log_l5100, log_dust_ratio) - log_l_dust_p50 as residual,
        jun_im_log_l_dust(printed_log_l5100(log_l3000_p50), log_dust_ratio) - log_l_dust_p50 as printed_residual,
        l_dust_is_detected
    from query_table(fits)
    inner join sed_run_models using (run_id)
    -- A hidden disc is inferred from the dust, so it would only give back the prior.
    where not list_contains(flags, 'hidden_disc')
)

select
    catalog,
    population, -- all, or a class of obscuration, a range of redshift or a line type
    count(*) as n, -- Number of sources
    median(residual) as offset_dex, -- Median of the expected less the fitted log L3um, with the template's L5100 [dex]
    median(printed_residual) as printed_offset_dex, -- The same with the constant printed in the paper's Eq. 7 [dex]
    -- Undetected dust runs to the prior's floor, and would dominate a standard deviation.
    case
        when count(*) > 1 then (quantile_cont(residual, 0.84) - quantile_cont(residual, 0.16)) / 2
    end as scatter_dex, -- Half the range from the 16th to the 84th percentile of the difference [dex]
    count(*) filter (l_dust_is_detected) as n_detected, -- Sources whose L3um is known to 1 dex; the others' medians lean on the prior
    median(residual) filter (l_dust_is_detected) as detected_offset_dex, -- offset_dex for those sources alone [dex]
    settings_run_id
from residuals
group by catalog, settings_run_id, population;
