-- Withdraw the SED fits and population models of the catalogue in `removed`. Its rows in sed_jobs stay, so that
-- a result which is still on its way from a worker can never arrive under another source's job_id.
delete from sed_requests where job_id in (select job_id from sed_jobs semi join removed using (catalog));

delete from population_run_draws
where settings_run_id in (select settings_run_id from population_run_fits semi join removed using (catalog));

delete from population_run_fits where catalog in (from removed);

update stored_sets set name = null, is_shown = false where command = 'fit sed' and subject in (from removed);
