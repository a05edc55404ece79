-- One sentence for each way in which the tables contradict each other.
select format('The catalogue {} should have {} sources, and has {}. Ingest it again.', catalog, n_sources, coalesce(n, 0))
from catalogs
left join (select catalog, count(*) as n from sources group by catalog) using (catalog)
where n_sources != coalesce(n, 0)
union all
select format('The catalogue {} has rows but is not listed in catalogs. Ingest it again.', catalog)
from (select catalog from sources union select catalog from photometry)
anti join catalogs using (catalog)
union all
select format('The spectra should have {} pixels, and have {}. Ingest them into a new warehouse.', expected, n)
from (select coalesce(sum(n_pixels), 0)::bigint as expected from spectra)
cross join (select count(*) as n from stored_pixels)
where expected != n;
