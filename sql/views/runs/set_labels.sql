-- One row per set of results and label that it goes by: its name, each of its runs' numbers, and 'shown'.
create or replace view set_labels as
select
    label, -- What to give to --results
    command,
    subject,
    settings_run_id
from (
    select name as label, command, subject, settings_run_id from stored_sets where name is not null
    union all
    select 'shown', command, subject, settings_run_id from stored_sets where is_shown
    union all
    select run_id::varchar, command, subject, settings_run_id from set_runs
);
