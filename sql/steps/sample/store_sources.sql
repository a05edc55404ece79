insert into sources by name
with quasars as (
    select source_id as quasar_id, plate, mjd, fiber from sources where catalog = $quasars and plate is not null
),

parent as (
    select *, count(z) over () > 0 as has_redshifts from sample_parents
),

-- A distance comes from the parent, or else from the first list of redshifts or photometry that has one.
distances as (
    select links.source_id, arg_min(other.distance_mpc, (role != 'redshifts', priority)) as listed_mpc
    from (from sources where distance_mpc is not null) as other
    inner join sample_links as links on other.catalog = links.catalog and other.source_id = links.origin_id
    inner join sample_inputs on links.catalog = sample_inputs.catalog
    where is_counterpart and role in ('redshifts', 'photometry')
    group by links.source_id
)

select
    parent.* exclude (has_redshifts) replace (
        'sample' as catalog,
        chosen.z as z,
        coalesce(distance_mpc, listed_mpc) as distance_mpc,
        if(parent.z = chosen.z, redshift_err, null) as redshift_err,
        -- A luminosity holds only at the redshift for which its catalogue computed it.
        if(
            not has_redshifts or abs(parent.z - chosen.z) <= $z_tolerance * (1 + chosen.z), xray_luminosity, null
        ) as xray_luminosity,
        coalesce(quasars.plate, parent.plate) as plate,
        coalesce(quasars.mjd, parent.mjd) as mjd,
        coalesce(quasars.fiber, parent.fiber) as fiber
    )
from parent
inner join sample_candidates as chosen using (source_id)
left join distances using (source_id)
left join quasars using (quasar_id)
where len(failed_cuts) = 0
order by source_id;
