-- One row per catalogue, population and AGN luminosity: its correlation with the host's stellar mass.
create or replace view mass_luminosity_correlations as
with fits as (
    select catalog, source_id, job_id, family, settings_run_id, z, log_l_x, l_x_is_limit, log_l_2kev, populations
    from population_sources
),

-- Each luminosity has a reading of the draws to itself. One that they shared would be held in memory.
for_x_rays as (select * from described_draws(fits)),

for_discs as (select * from described_draws(fits)),

for_dust as (select * from described_draws(fits)),

members as (
    select catalog, source_id, unnest(populations) as population from fits
),

each_luminosity as (
    select 'log_l_x' as luminosity, * from population_correlations(members, log_mass, log_l_x, draws := for_x_rays)
    union all
    select 'log_l3000', * from population_correlations(members, log_mass, log_l3000, draws := for_discs)
    union all
    select 'log_l_dust', * from population_correlations(members, log_mass, log_l_dust, draws := for_dust)
)

select
    catalog,
    population, -- all, or a class of obscuration, a range of redshift or a line type
    luminosity, -- log_l_x (detections only), log_l3000 or log_l_dust
    n, -- Number of sources
    correlation, -- Pearson's coefficient, averaged over the draws; NULL for under three sources
    correlation_err, -- Its standard deviation over the draws, which leaves out the sample's size
    settings_run_id -- The first run with these settings. Results of different settings are never pooled
from each_luminosity
order by catalog, settings_run_id, population, luminosity;
