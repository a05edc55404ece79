-- The runs of fit sed and fit spectra on the two sides of a comparison. A number stands for that one run, and a
-- name, or 'shown', for every run of its sets. Only two runs given by number may be of different catalogues.
create or replace macro compared_runs(first_label, second_label) as table
with sides as (
    select 1 as side, first_label::varchar as label
    union all
    select 2, second_label::varchar
),

marked as (
    select *, try_cast(label as bigint) as number, count(number) over () = 2 as are_numbers from sides
)

select side, run_id, command, subject, concat(command, case when not are_numbers then ' ' || subject end) as scope
from marked
inner join set_labels using (label)
inner join set_runs using (command, subject, settings_run_id)
where command != 'measure' and run_id = coalesce(number, run_id)
qualify count(distinct side) over (partition by scope) = 2;
