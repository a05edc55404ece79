-- One row per command, catalogue or method, and status: how many objects have that status in the views.
create or replace view result_states as
with states as (
    select 'fit sed' as command, catalog as subject, status from sed_results
    union all
    select 'fit spectra', method, status from decompositions
    union all
    select 'measure', method, status from measurement_inputs
)

select
    command, -- fit sed, fit spectra or measure
    subject, -- The catalogue of an SED fit, or the method of a decomposition or measurement
    status, -- ok, or why there is no result
    count(*) as n, -- Number of sources or spectra
    status in ('stale', 'not_fitted', 'not_measured', 'worker_crashed', 'timed_out')
        as is_unfinished -- Whether running the command again would work on them
from states
group by command, subject, status;
