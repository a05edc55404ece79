-- The files that were read with options, with their spectra's checksums and the time of that reading.
select origin, read_options::varchar, list(data_checksum), min(epoch(started_at))
from spectra
join runs using (run_id)
where read_options is not null
group by all
