-- Each population's share of the draws in bins of a quantity, centred on multiples of `width`.
-- The other arguments are as in population_means. Empty bins have no row.
create or replace macro population_histograms(members, quantity, width, draws := 'population_draws') as table
with by_population as (
    select
        catalog,
        settings_run_id,
        population,
        floor(quantity / width + 0.5)::bigint as bin,
        count(*) as n_draws,
        count(*) filter (draw = 0) as n_first
    from query_table(draws)
    inner join (select distinct catalog, source_id, population from query_table(members)) using (catalog, source_id)
    where quantity is not null
    group by catalog, settings_run_id, population, bin
)

select
    catalog,
    population,
    (sum(n_first) over (partition by catalog, settings_run_id, population))::bigint as n,
    (bin * width)::double as bin_centre,
    n_draws / sum(n_draws) over (partition by catalog, settings_run_id, population) as share,
    settings_run_id
from by_population;
