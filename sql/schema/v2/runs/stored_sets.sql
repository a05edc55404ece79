-- One row per set of results: all that one command made of one catalogue or method with the same settings.
create table stored_sets (
    command varchar not null, -- fit sed, fit spectra or measure
    subject varchar not null, -- The catalogue of an SED fit, or the method of a decomposition or measurement
    settings_run_id integer not null, -- The first run with these settings, whose number the set goes by
    name varchar, -- The name that it was given, if any
    is_shown boolean not null -- Whether it is the set that the views show of its catalogue or method
);

-- Format 1 showed each object's latest result. The set with most of those is shown, and the others are named.
insert into stored_sets
with answered as (
    select run_id, catalog as subject, source_id as object_id
    from sed_requests
    inner join sed_jobs using (job_id)
    semi join (from sed_job_fits where status not in ('worker_crashed', 'timed_out')) using (job_id)
    union all
    select decomposition_requests.run_id, method, spectrum_id
    from decomposition_requests
    semi join (from decomposition_fits where status not in ('worker_crashed', 'timed_out')) using (fit_key)
),

ranked as (
    select subject, settings_run_id, run_id = max(run_id) over (partition by command, subject, object_id) as is_latest
    from answered
    inner join set_runs using (run_id, subject)
),

counted as (
    select subject, settings_run_id, count(*) filter (is_latest) as n_latest from ranked group by all
),

sets as (
    select
        command,
        subject,
        settings_run_id,
        n_latest,
        row_number() over (partition by command, subject order by n_latest desc nulls last, last_run_id desc) = 1 as is_shown
    from (select command, subject, settings_run_id, max(run_id) as last_run_id from set_runs group by all)
    left join counted using (subject, settings_run_id)
)

select
    command,
    subject,
    settings_run_id,
    case when not is_shown and n_latest is not null then 'run' || settings_run_id end,
    is_shown
from sets;
