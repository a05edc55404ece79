select
    count(*) filter (p_any >= $secure) as n_secure,
    avg(p_any * p_best) filter (p_any >= $secure) as purity,
    avg(completeness) as completeness,
    sum(p_any) as n_expected,
    (select avg(exp(-edge_chi2 / (2 * $variance_scale))) from surroundings) as missed,
    exists (from sample_inputs where role = 'parent' and catalog = $left) as is_sampled
from counterpart_sources
where left_catalog = $left;
