-- The catalogues whose fits kept only their preferred families' draws.
select subject
from current_runs
inner join runs using (run_id, command)
where command = 'fit sed' and subject = coalesce(?, subject) and (settings ->> 'draws_of') = 'preferred'
order by subject;
