insert into sample_candidates by name
with redshifts as (
    select
        source_id,
        arg_min(z, priority) as best_z,
        arg_min(origin_catalog, priority) as z_catalog,
        greatest(max(z) - best_z, best_z - min(z)) > $z_tolerance * (1 + best_z) as z_conflict
    from sample_redshifts
    group by source_id
),

surroundings as (
    select
        source_id,
        any_value(origin_id) filter (role = 'neighbours' and is_counterpart) as own_id,
        any_value(origin_id) filter (role = 'quasars' and is_counterpart) as quasar_id,
        count(*) filter (is_blend) as n_neighbours,
        min(separation_arcsec) filter (is_blend) as neighbour_arcsec
    from (
        select *, role = 'neighbours' and not is_counterpart and separation_arcsec < $blend_radius_arcsec as is_blend
        from sample_links
        inner join sample_inputs using (catalog)
    )
    group by source_id
),

coverage as (
    select source_id, count(*) filter (status != 'no_error') as n_usable from assembled_photometry group by all
),

facts as (
    select
        source_id,
        ra,
        dec,
        reliable_counterpart,
        best_z as z,
        z_catalog,
        coalesce(z_conflict, false) as z_conflict,
        own_id,
        if(ra is not null and $neighbours is not null, n_neighbours, null) as n_neighbours,
        neighbour_arcsec,
        coalesce(n_usable, 0) as n_bands,
        quasar_id
    from sample_parents
    left join redshifts using (source_id)
    left join surroundings using (source_id)
    left join coverage using (source_id)
)

select
    *,
    list_filter(
        [
            if(reliable_counterpart and ra is not null, null, 'counterpart'),
            if(z is not null, null, 'redshift'),
            if(z <= $min_z, 'min_z', null),
            if(n_neighbours = 0, null, 'blend'),
            if(n_bands >= $min_bands, null, 'bands'),
            if(quasar_id is not null, null, 'quasar')
        ],
        lambda cut: list_contains($applied::varchar[], cut)
    ) as failed_cuts
from facts
order by source_id;
