-- The sets of results, without those that pruning has emptied. The two methods' measurements share a line where
-- they share a count.
select
    last_run_id as run_id,
    command,
    string_agg(subject, ', ' order by subject) as subject,
    name,
    is_shown,
    n_results
from result_sets
where n_results > 0 or is_shown or name is not null
group by last_run_id, command, name, is_shown, n_results, case when command != 'measure' then result_sets.subject end
order by command, min(result_sets.subject), run_id;
