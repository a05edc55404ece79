-- The sources, numbered, and the empty tables that the next steps fill. Lengths are in arcsec.
create temporary table seekers as
select rowid as source_no, source_id as left_id, ra, dec, coalesce($error::double, pos_err) ** 2 as variance
from sources
where catalog = $left and ra is not null;

create temporary table nearby (
    source_no bigint, catalog_no integer, right_id varchar, separation_arcsec double,
    x double, y double, variance double, ring_density double
);

create temporary table candidate_values (candidate_no bigint, prior_no integer, value double);
