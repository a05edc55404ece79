insert into counterpart_catalogs by name
select
    $left as left_catalog,
    $right as right_catalog,
    $run_id as run_id,
    $catalog_no + 1 as priority,
    $radius_arcsec as radius_arcsec,
    $error::double as error_arcsec,
    sqrt($variance_scale) as error_scale,
    coalesce($area_deg2::double, $n_right * count(distinct source_no) / sum(ring_density) / 3600 ** 2) as area_deg2
from nearby
where catalog_no = $catalog_no and ring_density > 0;
