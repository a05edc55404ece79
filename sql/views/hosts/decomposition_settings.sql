-- One row per run and method of decomposition. Runs with the same settings and templates may be pooled.
create or replace view decomposition_settings as
select
    run_id,
    subject as method, -- Method of decomposition
    settings_run_id
from set_runs
where command = 'fit spectra';
