-- One prior's value for each candidate of its catalogue. `terms` gives one row a candidate for a magnitude,
-- and two of opposite sign for a colour. Catalogues write 0, 99 or -99 and below for a missing magnitude.
insert into candidate_values by name
with candidates as (
    select rowid as candidate_no, right_id as source_id
    from nearby
    where catalog_no = $catalog_no and right_id is not null
),

terms as (
    {terms}
),

known as (
    select candidate_no, sum(sign * value) as value
    from terms
    inner join candidates using (source_id)
    where isfinite(value) and value > -98.9 and value != 0 and value not between 98.99 and 99.999
    group by candidate_no
    having count(*) = $n_terms
)

select candidate_no, $prior_no as prior_no, value
from candidates
left join known using (candidate_no);
