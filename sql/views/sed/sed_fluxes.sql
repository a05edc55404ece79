-- One row per current fit and observed band: the data, and the best fit by component.
create or replace view sed_fluxes as
select
    catalog,
    source_id,
    sed_run_fluxes.* exclude (job_id)
from sed_run_fluxes
inner join sed_sources using (job_id);
