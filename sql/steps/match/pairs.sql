-- Store the pairs, and count them. The right catalogue is read once, for the left sources and for probes on
-- three rings around some of them: whatever lies near a probe is there by chance.
with directions as (
    select ring, radians(ring * $shift_arcsec / 3600) as shift, 2 * pi() * (place + ring / 3) / n_probes as bearing
    from (
        select ring, ($probes_per_ring::integer[])[ring] as n_probes, unnest(range(n_probes)) as place
        from range(1, 4) as rings (ring)
    )
),

moved as (
    select
        chosen.rowid as anchor,
        ring,
        chosen.ra,
        radians(chosen.dec) as dec0,
        cos(dec0) * cos(shift) - sin(dec0) * sin(shift) * cos(bearing) as x,
        sin(shift) * sin(bearing) as y,
        sin(dec0) * cos(shift) + cos(dec0) * sin(shift) * cos(bearing) as z
    from sources as chosen
    cross join directions
    where catalog = $left and chosen.ra is not null and hash(chosen.ra, chosen.dec) % $left_stride::ubigint = 0
),

probes as materialized (
    select
        row_number() over () as probe,
        anchor,
        ring,
        (ra + degrees(atan2(y, x)) + 360) % 360 as ra,
        degrees(atan2(z, sqrt(x * x + y * y))) as dec
    from moved
),

lefts as not materialized (
    select source_id, null::bigint as probe, ra, dec from sources where catalog = $left
    union all
    select null as source_id, probe, ra, dec from probes
),

rights as not materialized (
    select source_id, ra, dec from sources where catalog = $right
),

-- The circles go round the smaller side, and the other branch is never run.
found as (
    select centre_id as left_id, centre_probe as probe, source_id as right_id, separation_arcsec
    from sky_pairs('lefts', 'rights', $radius_arcsec, $zones_per_quadrant)
    where $left_is_smaller
    union all
    select source_id as left_id, probe, centre_id as right_id, separation_arcsec
    from sky_pairs('rights', 'lefts', $radius_arcsec, $zones_per_quadrant)
    where not $left_is_smaller
),

pairs as materialized (
    select * from found where $left != $right or left_id is distinct from right_id
),

stored as ( -- noqa: ST03
    insert into neighbours by name
    select $left as left_catalog, left_id, $right as right_catalog, right_id, separation_arcsec
    from pairs
    where probe is null
),

totals as (
    select count(*) as n_matched, count(*) filter (n > 1) as n_with_rivals, coalesce(sum(n), 0) as n_pairs
    from (select count(*) as n from pairs where probe is null group by left_id)
),

hits as (
    select anchor, ring, count(*) as n_hits, sum(n) as n_near, sum(n * n) as n_squared
    from probes
    inner join (select probe, count(*) as n from pairs where probe is not null group by probe) using (probe)
    group by anchor, ring
)

select
    totals.*,
    (select count(distinct anchor) from probes) as n_anchors,
    probed.*
from totals
cross join (
    select
        list_transform(
            [sum(n_hits) filter (ring = 1), sum(n_hits) filter (ring = 2), sum(n_hits) filter (ring = 3)],
            lambda n: coalesce(n, 0)
        ) as n_hits,
        coalesce(sum(n_squared - n_near) filter (ring = 1), 0) / 2 as n_pairs_within,
        coalesce(sum(n_near * n_near - n_squared) filter (ring = 1), 0) / 2 as n_pairs_across
    from hits
) as probed;
