-- For each method of a run, a hash of its settings and templates as they are recorded.
select method, md5(concat(json_extract(settings, '/methods/' || method)::varchar, template_checksums::varchar))
from runs, unnest(json_keys(settings, '/methods')) as methods (method)
where run_id = $run_id;
