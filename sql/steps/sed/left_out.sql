-- The bands that a run's fits left out as beyond the model, with how many sources each.
select band, count(distinct job_id) as n_sources
from sed_job_fluxes
semi join (select job_id from sed_requests where run_id = $run_id) using (job_id)
where usage = 'outside_model'
group by band
order by min(wavelength_aa);
