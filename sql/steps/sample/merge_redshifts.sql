-- From each list, the nearest object that has a redshift.
insert into sample_redshifts by name
select source_id, priority, catalog as origin_catalog, origin_id, separation_arcsec, z
from sample_links
inner join sample_inputs using (catalog)
where role = 'redshifts' and z > 0 and is_same
qualify row_number() over (partition by source_id, catalog order by separation_arcsec, origin_id) = 1;
