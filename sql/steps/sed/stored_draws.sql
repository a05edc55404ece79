-- The first $count draws of each of some fits, which are a fair sample. The range lets DuckDB skip most rows.
select *
from sed_job_draws
semi join wanted_fits using (job_id, family)
where draw < $count and job_id between $first_job and $last_job
order by job_id, family, draw;
