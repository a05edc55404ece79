-- One row per catalogue and population: X-ray luminosities against the relation of Marconi et al. 2004.
-- Fits that used X-rays have assumed such a relation, and are left out.
create or replace view xray_optical_relation as
from xray_optical_relation_of(population_sources)
order by catalog, settings_run_id, population;
