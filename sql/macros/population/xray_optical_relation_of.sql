-- The view xray_optical_relation, for any rows of population_sources.
create or replace macro xray_optical_relation_of(fits) as table
with residuals as (
    select
        catalog,
        unnest(populations) as population,
        settings_run_id,
        l_x_is_limit,
        case when not l_x_is_limit then log_l_x - marconi_log_l_x(log_l3000_p50) end as residual
    from query_table(fits)
    where log_l_x is not null and not used_xrays
)

select
    catalog,
    population, -- all, or a class of obscuration, a range of redshift or a line type
    count(residual) as n, -- Number of sources with a detected X-ray luminosity
    count(*) filter (l_x_is_limit) as n_limits, -- Number with an upper limit, which are left out
    median(residual) as offset_dex, -- Median of log L_X less the relation's value at the median L3000 [dex]
    stddev_samp(residual) as scatter_dex, -- Standard deviation of that difference [dex]
    settings_run_id
from residuals
group by catalog, settings_run_id, population;
