-- The best counterparts that `agndb counterparts` found, if the sample uses them.
create temporary table sample_counterparts as
select
    left_id,
    right_catalog,
    right_id,
    p_any,
    p_i,
    priority,
    other.ra,
    other.dec,
    other.z,
    coalesce(error_arcsec, other.pos_err) as pos_err
from sources as other
inner join (
    from counterparts where left_catalog = $parent and is_best and len($counterparts::varchar[]) > 0
) on other.catalog = right_catalog and other.source_id = right_id
inner join counterpart_catalogs using (left_catalog, right_catalog);

-- The parent's sources. One with counterparts moves to the most precise, and keeps its own place in xray_ra.
create temporary table sample_parents as
with identified as (
    select
        left_id,
        arg_min(ra, (pos_err, priority)) as best_ra,
        arg_min(dec, (pos_err, priority)) as best_dec,
        min(pos_err) as best_err,
        max(p_any) >= $min_p_any::double and max(p_i) >= $min_p_i::double as is_reliable
    from sample_counterparts
    group by left_id
)

select sources.* from sources where catalog = $parent and len($counterparts::varchar[]) = 0
union all
select
    sources.* replace (
        best_ra as ra,
        best_dec as dec,
        best_err as pos_err,
        coalesce(xray_ra, sources.ra) as xray_ra,
        coalesce(xray_dec, sources.dec) as xray_dec,
        coalesce(is_reliable, false) as reliable_counterpart
    )
from sources
left join identified on source_id = left_id
where catalog = $parent and len($counterparts::varchar[]) > 0;
