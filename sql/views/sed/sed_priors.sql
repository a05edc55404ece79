-- One row per catalogue and parameter of the panchromatic model that fitted it: its meaning and prior.
create or replace view sed_priors as
select
    subject as catalog, -- Name of the catalogue
    sed_run_parameters.* exclude (run_id)
from sed_run_parameters
inner join current_runs using (run_id)
qualify run_id = max(run_id) over (partition by subject);
