-- The settings, templates and versions in which two runs, or two sets' latest runs, differ.
with sides as (
    select side, max(run_id) as run_id from compared_runs($first, $second) group by side, command, subject
),

recorded as (
    select side, json_merge_patch(settings, json_object(
        'templates', template_set, 'checksums', template_checksums, 'agndb_version', agndb_version
    )) as record
    from runs
    inner join sides using (run_id)
),

leaves as (
    select side, replace(fullkey[3:], '"', '') as setting, node.value ->> '$' as value
    from recorded, json_tree(record) as node
    where node.type != 'OBJECT' and not contains(fullkey, '[')
)

select setting, min(value) filter (side = 1) as first, min(value) filter (side = 2) as second
from leaves
group by setting
having first is distinct from second
order by setting;
