-- One row per object and quantity that two runs both have. A set's name, or 'shown', may stand for a run.
-- The difference is the second less the first.
create or replace macro run_differences(first_run_id, second_run_id) as table
select
    object_id,
    quantity,
    one.value as first_value,
    other.value as second_value,
    other.value - one.value as difference,
    one.label as first_label,
    other.label as second_label
from compared_values(first_run_id, second_run_id, 1) as one
inner join compared_values(first_run_id, second_run_id, 2) as other using (scope, object_id, quantity);
