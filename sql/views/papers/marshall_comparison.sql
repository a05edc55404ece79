-- One row per headline number of Marshall et al. 2022 and fitted catalogue.
create or replace view marshall_comparison as
-- The macros share one reading of the fits, and take only the quoted populations: far faster than their views.
with fits as (
    select
        catalog, source_id, job_id, family, settings_run_id, z, log_l_x, l_x_is_limit, log_l_2kev, populations,
        run_id, used_xrays, flags, log_l3000_p50, disc_slope_p50, log_l_dust_p50, l_dust_is_detected
    from population_sources
),

-- Each statistic has a reading of the draws to itself. One that they shared would be held in memory.
for_x_rays as (select * from described_draws(fits)),

for_discs as (select * from described_draws(fits)),

for_dust as (select * from described_draws(fits)),

for_lines as (select * from described_draws(fits)),

for_reddening as (select * from described_draws(fits)),

for_masses as (select * from described_draws(fits)),

for_luminosities as (select * from described_draws(fits)),

members as (
    select catalog, source_id, unnest(populations) as population from fits
),

everyone as (
    select * from members where population = 'all'
),

unobscured as (
    select * from members where population = 'unobscured'
),

line_types as (
    select * from members where population like '%lines'
),

quoted as (
    select * from members where population like '%lines' or population like '%obscured'
),

correlations as (
    select 'mass with log_l_x' as pair, * from population_correlations(everyone, log_mass, log_l_x, draws := for_x_rays)
    union all
    select 'mass with log_l3000', * from population_correlations(everyone, log_mass, log_l3000, draws := for_discs)
    union all
    select 'mass with log_l_dust', * from population_correlations(everyone, log_mass, log_l_dust, draws := for_dust)
    union all
    select 'alpha_ox with emline_type', * from population_correlations(everyone, alpha_ox, emline_type, draws := for_lines)
),

measured as materialized (
    select * from marshall_counts
    union all
    select catalog, settings_run_id, 'Scatter about Marconi: ' || population, scatter_dex, null, n
    from xray_optical_relation_of(fits)
    union all
    select catalog, settings_run_id, 'Offset from Jun & Im, with Eq. 7 as printed', printed_offset_dex, null, n
    from hot_dust_relation_of(fits) where population = 'all'
    union all
    select catalog, settings_run_id, 'Commonest E(B-V): unobscured', arg_max(bin_centre, (share, bin_centre)), null, max(n)
    from population_histograms(unobscured, ebv, 0.02, draws := for_reddening) group by catalog, settings_run_id
    union all
    select catalog, settings_run_id, 'Mean log mass: ' || population, mean, mean_err, n
    from population_means(quoted, log_mass, draws := for_masses)
    union all
    select catalog, settings_run_id, 'Mean log L3000: ' || population, mean, mean_err, n
    from population_means(line_types, log_l3000, draws := for_luminosities)
    union all
    select catalog, settings_run_id, 'Correlation of ' || pair, correlation, correlation_err, n
    from correlations
)

select
    section,
    quantity,
    paper_value,
    paper_err,
    paper_n,
    value,
    value_err,
    coalesce(n, 0) as n,
    case when value is null then 'needs ' || needs end as missing, -- What is absent, if there is no value
    catalog,
    settings_run_id,
    position
from marshall_published
left join (select distinct catalog, settings_run_id from measured) on true
left join measured using (catalog, settings_run_id, quantity)
order by catalog, settings_run_id, position;
