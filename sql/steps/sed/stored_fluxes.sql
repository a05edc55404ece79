-- The bands of each of some fits.
select *
from sed_run_fluxes
semi join wanted_fits using (job_id, family)
where job_id between $first_job and $last_job
order by job_id, family, wavelength_aa;
