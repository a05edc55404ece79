-- Add one catalogue's candidates, with their offsets east and north of the source. A ring beyond the
-- counterpart's reach measures the density; a source's objects outside the radius share one row, with no id.
insert into nearby by name
with centres as (
    select source_no as source_id, ra, dec from seekers
),

points as (
    select source_id, ra, dec, pos_err from sources where catalog = $right
),

found as (
    select
        centre_id as source_no,
        case when separation_arcsec <= $radius_arcsec then source_id end as right_id,
        first(separation_arcsec) as separation,
        radians(first(ra - centre_ra)) as delta_ra,
        radians(first(dec)) as dec,
        radians(first(centre_dec)) as dec0,
        first(pos_err) as pos_err,
        count(*) filter (separation_arcsec > $inner_arcsec and separation_arcsec <= $outer_arcsec) as n_in_ring
    from sky_pairs('centres', 'points', $search_arcsec, $zones_per_quadrant)
    group by source_no, right_id
)

select
    source_no,
    $catalog_no as catalog_no,
    right_id,
    separation as separation_arcsec,
    3600 * degrees(cos(dec) * sin(delta_ra)) as x,
    3600 * degrees(sin(dec) * cos(dec0) - cos(dec) * sin(dec0) * cos(delta_ra)) as y,
    coalesce($error::double, pos_err) ** 2 as variance,
    n_in_ring / $ring_arcsec2 as ring_density
from found;
