-- Class each source by the catalogues that cover its ring, and by the ring's density in steps of a factor √2.
-- A counterpart lies beyond the radius with the probability exp(-edge_chi2 / 2).
create temporary table surroundings as
with rings as (
    select source_no, sum(ring_density) as density, bit_or(1::bigint << catalog_no) as coverage
    from nearby
    where ring_density > 0
    group by source_no
)

select
    source_no,
    variance,
    coalesce(density, 0) as ring_density,
    coalesce(256 * coverage + round(-2 * log2(density))::bigint, 0) as class,
    $radius_arcsec ** 2 / (variance + $right_variance) as edge_chi2
from seekers
left join rings using (source_no);
