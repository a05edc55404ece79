-- One run's results, counted by preferred family and status.
select
    family,
    status,
    count(*) as sources,
    count(*) filter (reliable) as reliable,
    round(median(log_mass_p50) filter (reliable), 2) as median_log_mass,
    round(median(log_sfr_p50) filter (reliable), 2) as median_log_sfr,
    round(median(log_l3000_p50) filter (reliable), 2) as median_log_l3000
from sed_results
where run_id = $run_id
group by family, status
order by family nulls last, sources desc, status;
