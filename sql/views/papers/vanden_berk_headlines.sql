-- One row per headline number of Vanden Berk et al. 2006 and method of decomposition.
create or replace view vanden_berk_headlines as
with fitted as materialized (
    select spectrum_population.*, abs_g_host, abs_r_host
    from spectrum_population
    left join component_luminosities using (spectrum_id, method)
    where is_agn
),

bright_hosts as (
    select * from fitted where has_host and host_fraction > 0.3
),

-- Each spectrum's term in each quantity, or NULL if it does not count.
terms as (
    select
        method,
        settings_run_id,
        unnest([
            ('AGN spectra fitted', 1, 'sum'),
            ('AGN with S/N > 10', passes_snr::int, 'sum'),
            ('Detected hosts', case when passes_snr then has_host::int end, 'sum'),
            ('Hosts with F_H > 0.3', case when has_host then (host_fraction > 0.3)::int end, 'sum'),
            ('Host detected [%]', case when passes_snr then 100 * has_host::int end, 'mean'),
            ('Resolved [%]', case when passes_snr then 100 * (morphology = 'resolved')::int end, 'mean'),
            ('Host detected: resolved [%]', case when passes_snr and morphology = 'resolved' then 100 * has_host::int end, 'mean'),
            ('Host detected: unresolved [%]', case when passes_snr and morphology = 'unresolved' then 100 * has_host::int end, 'mean'),
            ('Median z of detected hosts', case when has_host then z end, 'median'),
            ('Median absolute g of hosts', case when has_host then abs_g_host end, 'median'),
            ('Median absolute r of hosts', case when has_host then abs_r_host end, 'median')
        ]::struct(quantity varchar, term double, kind varchar)[], recursive := true)
    from fitted
),

measured as materialized (
    select
        method,
        settings_run_id,
        quantity,
        case kind when 'sum' then sum(term) when 'mean' then avg(term) else median(term) end as value,
        case when kind = 'mean' then stddev_samp(term) / sqrt(count(term)) end as value_err,
        count(term) as n
    from terms
    group by method, settings_run_id, quantity, kind
    union all
    select method, settings_run_id, concat('Spearman correlation of ', first_angle, ' with ', second_angle), correlation, null, n
    from angle_correlations_of(bright_hosts)
    union all
    select method, settings_run_id, concat('Peak of theta_host: ', population, ' [deg]'), arg_max(bin_centre, (share, bin_centre)), null, max(n)
    from angle_distributions where angle = 'theta_host' group by method, settings_run_id, population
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
