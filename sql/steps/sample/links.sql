-- Each parent source's neighbours in every input catalogue. A source is known by its id in the parent and where
-- its counterparts were found. Elsewhere it is the nearest object.
create temporary table sample_links as
with centres as (
    select source_id, ra, dec from sample_parents
),

points as (
    select catalog, source_id, ra, dec, z from sources where list_contains($searched::varchar[], catalog)
),

known as materialized (
    select source_id, catalog, source_id as origin_id, z, 0::double as separation_arcsec from sample_parents
    union all
    select left_id, right_catalog, right_id, best.z, sky_separation_arcsec(best.ra, best.dec, centres.ra, centres.dec)
    from sample_counterparts as best
    inner join centres on left_id = source_id
),

pairs as (
    select centre_id as source_id, catalog, pair.source_id as origin_id, z, separation_arcsec
    from sky_pairs('centres', 'points', $radius_arcsec, $zones_per_quadrant) as pair
)

select *, true as is_counterpart, true as is_same from known
union all
select
    pairs.* exclude (same_place),
    same_place and row_number() over (partition by source_id, catalog order by separation_arcsec, origin_id) = 1,
    same_place
from (
    select
        *,
        separation_arcsec <= $match_radius_arcsec
        and catalog != $parent
        and not list_contains($counterparts::varchar[], catalog) as same_place
    from pairs
    anti join known using (source_id, catalog, origin_id)
) as pairs;
