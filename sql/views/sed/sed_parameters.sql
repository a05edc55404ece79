-- One row per current panchromatic fit and parameter, those of a user's own components included.
create or replace view sed_parameters as
select catalog, source_id, sed_job_parameters.* exclude (job_id)
from sed_job_parameters
inner join sed_sources using (job_id);
