-- What depends on a catalogue, and what removing the catalogue does to each.
with sample_fits as (
    select sum(n_results) as n from result_sets where command = 'fit sed' and subject = 'sample'
),

dependents as (
    select
        1 as position,
        format('the SED fits {} ({:,})', coalesce('named ' || name, 'of run ' || last_run_id), n_results) as dependent,
        'deleted' as outcome
    from result_sets
    where command = 'fit sed' and subject = $name and n_results > 0
    union all
    select 2, 'the population models of run ' || run_id, 'deleted'
    from population_run_fits where catalog = $name group by run_id
    union all
    select 3, 'the match of ' || left_catalog || ' to ' || right_catalog, 'deleted'
    from cross_matches where $name in (left_catalog, right_catalog)
    union all
    select distinct 3, 'the counterparts of ' || left_catalog, 'deleted'
    from counterpart_catalogs where $name in (left_catalog, right_catalog)
    union all
    select distinct 4, 'the sample', 'deleted' from sample_inputs where catalog = $name
    union all
    select 5, format('the sample''s SED fits ({:,})', n), 'hidden until the sample is made again'
    from sample_fits
    where n > 0 and $name in (select catalog from sample_inputs)
    union all
    select 6, 'your column ' || unnest($own_columns::varchar[]), 'deleted'
    union all
    select 7, 'your view ' || view_name, 'left without its table'
    from duckdb_views()
    where not internal and regexp_matches(sql, '\b' || regexp_escape('extra_' || replace($name, '"', '""')) || '(\W|$)', 'i')
)

select dependent, outcome from dependents
order by position, dependent;
