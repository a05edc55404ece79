-- One row per headline number of Vanden Berk et al. 2006 and method of decomposition.
create or replace view vanden_berk_headlines as
with fitted as materialized (
    select * from spectrum_population
),

bright_hosts as (
    select * from fitted where has_host and host_fraction > 0.3
),

luminosities as (
    select spectrum_id, method, abs_g_host, abs_r_host from component_luminosities
),

-- Each AGN's term in a quantity is NULL if it does not count.
terms as (
    select
        *,
        case when passes_snr then has_host end as is_detected,
        case when has_host then z end as host_z,
        case when has_host then abs_g_host end as host_g,
        case when has_host then abs_r_host end as host_r
    from fitted
    left join luminosities using (spectrum_id, method)
    where is_agn
),

summed as (
    select
        method,
        settings_run_id,
        [
            ('AGN spectra fitted', counted(true)),
            ('AGN with S/N > 10', counted(passes_snr)),
            ('Detected hosts', counted(is_detected)),
            ('Hosts with F_H > 0.3', counted(case when has_host then host_fraction > 0.3 end)),
            ('Host detected [%]', percentage(is_detected)),
            ('Resolved [%]', percentage(case when passes_snr then morphology = 'resolved' end)),
            ('Host detected: resolved [%]', percentage(case when morphology = 'resolved' then is_detected end)),
            ('Host detected: unresolved [%]', percentage(case when morphology = 'unresolved' then is_detected end)),
            ('Median z of detected hosts', (median(host_z), null, count(host_z))),
            ('Median absolute g of hosts', (median(host_g), null, count(host_g))),
            ('Median absolute r of hosts', (median(host_r), null, count(host_r)))
        ]::struct(quantity varchar, result struct(value double, value_err double, n bigint))[] as results
    from terms
    group by method, settings_run_id
),

peaks as (
    select method, settings_run_id, population, floor(theta_host / 2) * 2 + 1 as bin_centre, count(*) as n_in_bin
    from galaxy_angles_of(fitted)
    where theta_host is not null
    group by all
),

measured as materialized (
    select method, settings_run_id, unnest(results, recursive := true) from summed
    union all
    select method, settings_run_id, concat('Spearman correlation of ', first_angle, ' with ', second_angle), correlation, null, n
    from angle_correlations_of(bright_hosts)
    union all
    select method, settings_run_id, concat('Peak of theta_host: ', population, ' [deg]'), arg_max(bin_centre, (n_in_bin, bin_centre)), null, sum(n_in_bin)::bigint
    from peaks group by method, settings_run_id, population
)

select
    section,
    quantity,
    paper_value,
    paper_n,
    value, -- This warehouse's value
    value_err, -- Its error
    coalesce(n, 0) as n, -- The number of objects behind it
    case when value is null then 'needs ' || needs end as missing, -- What is absent, if there is no value
    method,
    settings_run_id,
    position
from vanden_berk_published
left join (select distinct method, settings_run_id from measured) on true
left join measured using (method, settings_run_id, quantity)
order by method = 'paper', method, settings_run_id, position;
