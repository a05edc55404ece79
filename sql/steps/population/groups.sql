-- Each population's usable SED fits. Catalogues and settings are never pooled.
select catalog, settings_run_id, population, list(distinct job_id order by job_id) as job_ids, inputs_key
from sed_results
semi join usable using (job_id)
inner join members using (catalog, source_id)
inner join population_inputs using (catalog, settings_run_id)
group by catalog, settings_run_id, population, inputs_key
order by catalog, settings_run_id, population;
