-- Record which set of results a run adds to. The first run with some settings starts a set.
insert into set_runs
select $run_id, $command, $subject, $settings_hash, coalesce(min(settings_run_id), $run_id)
from set_runs
where command = $command and subject = $subject and settings_hash = $settings_hash;
