-- One row per run that fitted or measured, and catalogue or method: the set of results that it adds to.
create table set_runs (
    run_id integer not null, -- The run
    command varchar not null, -- fit sed, fit spectra or measure
    subject varchar not null, -- The catalogue of an SED fit, or the method of a decomposition or measurement
    settings_hash varchar, -- Hash of the settings and templates; NULL for the measurements of agndb 0.1.0
    settings_run_id integer not null -- The first run with these settings, whose number the set goes by
);

insert into set_runs
select distinct run_id, 'fit sed', catalog, settings_hash, settings_run_id
from sed_requests
inner join sed_jobs using (job_id)
union
select settings_run_id, 'fit sed', catalog, settings_hash, settings_run_id from sed_jobs;

insert into set_runs
select
    run_id,
    'fit spectra',
    method,
    md5(concat(json_extract(settings, '/methods/' || method)::varchar, template_checksums::varchar)) as hashed,
    min(run_id) over (partition by method, hashed)
from (select distinct run_id, method from decomposition_requests)
inner join runs using (run_id);

insert into set_runs
select run_id, command, method, null, min(run_id) over ()
from runs, unnest(['robust', 'paper']) as methods (method)
where command = 'measure';
