-- One prior's value for each of those objects, in their order. A missing value is NaN.
with known as (
    select object_no, value
    from (select object_no, unnest(members) as candidate_no from trained_objects)
    inner join candidate_values using (candidate_no)
    where prior_no = $prior_no
)

select coalesce(value, 'nan'::double) as value
from trained_objects
left join known using (object_no)
order by object_no;
