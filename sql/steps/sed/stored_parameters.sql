-- The parameters of each of some panchromatic fits.
select job_id, family, parameter, best, draws
from sed_job_parameters
inner join wanted_fits using (job_id)
where job_id between $first_job and $last_job;
