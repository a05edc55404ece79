-- One row per method, population, angle and occupied bin of 2 degrees (Figs. 16 and 17).
create or replace view angle_distributions as
with binned as (
    select method, settings_run_id, population, angle, floor(degrees / 2) * 2 + 1 as bin_centre, count(*) as n_in_bin
    from (select *, unnest(['phi_host', 'theta_host']) as angle, unnest([phi_host, theta_host]) as degrees from galaxy_angles)
    where degrees is not null
    group by all
)

select
    method,
    population,
    angle, -- phi_host or theta_host
    bin_centre, -- Centre of the bin [deg]
    n_in_bin, -- Number of galaxies in the bin
    (sum(n_in_bin) over (partition by method, settings_run_id, population, angle))::bigint as n, -- Number in the population
    n_in_bin / n as share, -- The bin's share of the population
    settings_run_id
from binned
order by method, settings_run_id, population, angle, bin_centre;
