-- What the warehouse holds, by stage, with the command that would take each part further.
with fittable as (
    select catalog from bands
    semi join (select catalog from sources where z > 0) using (catalog)
    group by catalog
    having count(*) >= 5
),

inputs as (
    select max(run_id) as newest_input from catalogs semi join sample_inputs using (catalog)
),

ingested as (
    select
        catalog,
        n_sources,
        case
            when catalog = 'sample' and run_id < newest_input then 'stale'
            when n_published > n_sources then 'ingested in part'
            else 'ingested'
        end as state,
        case
            when state = 'stale' then 'sample'
            when survey like 'xmm%' and 'sample' not in (select catalog from catalogs) then 'sample'
            when
                survey is null
                and catalog in (select catalog from fittable)
                and catalog not in (
                    select subject from current_runs where command = 'fit sed' union select catalog from sample_inputs
                )
                then 'fit sed'
        end as command
    from catalogs
    cross join inputs
),

stages as (
    select 1 as position, 'catalogue' as stage, catalog as name, state, n_sources as n, command from ingested
    union all
    select
        case command when 'fit sed' then 2 when 'fit spectra' then 5 else 6 end,
        case command when 'fit sed' then 'SED fit' when 'fit spectra' then 'decomposition' else 'quantities' end,
        subject,
        status,
        n,
        case when is_unfinished then command end
    from result_states
    where command != 'measure' or status = 'ok' or is_unfinished
    union all
    select 3, 'line comparison', catalog, case when is_done then 'ok' else 'not_measured' end, count(*), case when not is_done then 'compare-lines' end
    from (
        select catalog, (job_id, spectrum_id, spectrum_hash) in (
            select (job_id, spectrum_id, spectrum_hash) from sed_job_lines
        ) as is_done
        from sed_spectra
        semi join (select job_id from sed_job_fits where chi2 is not null and z_p50 is null) using (job_id)
    )
    group by catalog, is_done
    union all
    select 4, 'spectra', survey, 'ingested', count(*), null from spectra group by survey
    union all
    select 7, 'results apart', coalesce(name, last_run_id::varchar), command || ' ' || subject, n_results, null
    from result_sets where not is_shown and n_results > 0
    union all
    select 8, 'run', command, status, count(*), null from runs
    where status not in ('finished', 'pruned') group by command, status
)

select stage, name, state, n, command from stages
order by position, name, n desc, state;
