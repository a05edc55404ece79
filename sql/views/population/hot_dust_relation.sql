-- One row per catalogue and population: hot dust against the relation of Jun & Im 2013.
-- As in Marshall et al. 2022, a negative offset means more dust emission than the relation expects.
create or replace view hot_dust_relation as
from hot_dust_relation_of(population_sources)
order by catalog, settings_run_id, population;
