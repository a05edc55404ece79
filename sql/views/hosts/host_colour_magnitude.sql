-- One row per method and bin of 0.2 mag in the host's absolute r: the detected hosts' colours (Fig. 14).
create or replace view host_colour_magnitude as
select
    method,
    floor(abs_r_host * 5 + 0.5) / 5 as abs_r_centre, -- Centre of the bin [mag]
    count(*) as n, -- Number of hosts
    avg(host_colour) as mean_colour, -- Mean rest-frame g - r [mag]
    median(host_colour) as median_colour, -- Median rest-frame g - r [mag]
    case when n > 1 then quantile_cont(host_colour, 0.1585) end as colour_low, -- Lower limit of the central 68.3% of the colours [mag]
    case when n > 1 then quantile_cont(host_colour, 0.8415) end as colour_high, -- Upper limit of the central 68.3% of the colours [mag]
    settings_run_id
from host_luminosities
where host_colour is not null
group by method, settings_run_id, abs_r_centre
order by method, settings_run_id, abs_r_centre;
