-- Each population's usable SED fits. Catalogues and settings are never pooled.
with usable as (
    select job_id, count(*) as n_draws
    from composite_draws
    where catalog = coalesce($catalog, catalog)
    group by job_id
    having count({quantities}) = count(*)
)

select
    catalog,
    settings_run_id,
    population,
    list(job_id order by job_id) as job_ids,
    max(n_draws) as n_draws,
    inputs_key
from sed_results
inner join usable using (job_id)
inner join members using (catalog, source_id)
inner join population_inputs using (catalog, settings_run_id)
group by catalog, settings_run_id, population, inputs_key
order by catalog, settings_run_id, population;
