-- The odds of each object against no counterpart, and from them p_any and p_i (Salvato et al. 2018, appendix B).
-- They are summed as logarithms, so that p_i is defined even where every candidate is far away.
create temporary table weighed as
with placed as not materialized (
    select
        rowid as object_no,
        *,
        coalesce(list_position($patterns::bigint[], pattern), len($patterns::bigint[]) + 1) as pattern_no
    from objects
),

biases as (
    select
        object_no,
        sum(ln(($weights::double[][][])[prior_no][pattern_no][case
            when value is null then 1
            else 2 + len(list_filter(($edges::double[][])[prior_no], lambda edge: edge <= value))
        end])) as ln_bias
    from candidate_values
    inner join (select object_no, pattern_no, unnest(members) as candidate_no from placed) using (candidate_no)
    group by object_no
),

scored as materialized (
    select
        source_no,
        members,
        list_position($classes::bigint[], class) as class_no,
        ($odds::double[])[class_no] as odds,
        1 + odds * exp(-edge_chi2 / (2 * $variance_scale)) * $allows_for_missed::integer as none,
        $variance_scale * (placed.variance + surroundings.variance) as summed,
        ln(odds * ($scales::double[][])[pattern_no][class_no] * existence / (2 * pi() * summed))
        - (x * x + y * y) / (2 * summed) + coalesce(ln_bias, 0) as ln_odds
    from placed
    inner join surroundings using (source_no)
    left join biases using (object_no)
),

peaks as (
    select source_no, max(ln_odds) as peak from scored group by source_no
)

select
    source_no,
    members,
    exp(ln_odds - peak) / sum(exp(ln_odds - peak)) over by_source as p_i,
    1 / (1 + none * exp(least(-peak, 700)) / sum(exp(ln_odds - peak)) over by_source) as p_any,
    ln_odds = peak as is_peak
from scored
inner join peaks using (source_no)
where ln_odds > peak - 25
window by_source as (partition by source_no);
