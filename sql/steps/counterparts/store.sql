-- A candidate's p_i is that of all the objects that it is part of. A tie for the best goes to the lower ids.
create temporary table judged as
with parts as materialized (
    select object_no, weighed.source_no, p_any, p_i, is_peak, catalog_no, right_id, separation_arcsec
    from (select rowid as object_no, *, unnest(members) as candidate_no from weighed) as weighed
    inner join nearby on weighed.candidate_no = nearby.rowid
),

best as (
    select source_no, arg_min(object_no, (catalog_no, right_id)) as best_no from parts where is_peak group by all
)

select
    source_no,
    catalog_no,
    right_id,
    first(separation_arcsec) as separation_arcsec,
    first(p_any) as p_any,
    least(sum(p_i), 1) as p_i,
    bool_or(object_no = best_no) as is_best
from parts
inner join best using (source_no)
group by source_no, catalog_no, right_id;

insert into counterparts by name
select
    $left as left_catalog,
    left_id,
    ($rights::varchar[])[catalog_no + 1] as right_catalog,
    judged.* exclude (source_no, catalog_no)
from judged
inner join seekers using (source_no)
where p_i >= 1e-6 or is_best
order by source_no, catalog_no, p_i desc, right_id;

insert into counterpart_sources by name
with best as (
    select source_no, first(p_any) as p_any, max(p_i) as p_best from judged where is_best group by source_no
)

select
    $left as left_catalog,
    left_id,
    coalesce(p_any, 0) as p_any,
    p_best,
    ($densities::double[])[list_position($classes::bigint[], class)] * 3600 ** 2 as density_per_deg2,
    ($completeness::double[])[list_position($classes::bigint[], class)] as completeness
from seekers
inner join surroundings using (source_no)
left join best using (source_no)
order by source_no;
