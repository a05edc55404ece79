-- One row per run and catalogue or method whose results the other views read: those of the shown sets.
-- After set variable results = 'NAME', a command's sets of that name or run number take their place.
-- Commas separate several labels, of which the last counts where two are of the same command.
create or replace view current_runs as
with given as (
    select string_split('shown' || coalesce(',' || getvariable('results')::varchar, ''), ',') as labels
),

labelled as (
    select trim(unnest(labels)) as label, generate_subscripts(labels, 1) as position from given
),

chosen as (
    select subject, settings_run_id
    from labelled
    left join set_labels using (label)
    qualify case
        when command is null and label != 'shown'
            then error('There is no set of results ''' || label || '''. ''agndb results'' lists them.')
        else position = max(position) over (partition by command)
    end
)

from set_runs
semi join chosen using (subject, settings_run_id);
