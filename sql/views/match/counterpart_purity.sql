-- One row per threshold on p_any: how pure and how complete the best counterparts above it are expected to be.
-- Both follow from the probabilities themselves.
create or replace view counterpart_purity as
with steps as (
    select
        left_catalog,
        least(floor(p_any * 100), 99) as percent,
        count(p_best) as n_sources,
        sum(p_any * p_best) as n_right,
        sum(p_any) as n_true
    from counterpart_sources
    group by all
),

totals as (
    select
        left_catalog,
        thresholds.percent,
        coalesce(sum(n_sources) filter (steps.percent >= thresholds.percent), 0) as n_sources,
        sum(n_right) filter (steps.percent >= thresholds.percent) as n_right,
        sum(n_true) as n_true
    from steps
    cross join range(100) as thresholds (percent)
    group by left_catalog, thresholds.percent
)

select
    left_catalog,
    percent / 100 as min_p_any, -- The threshold
    n_sources::bigint as n_sources, -- Sources with a candidate, and with p_any at or above the threshold
    n_right / nullif(n_sources, 0) as purity, -- Share of those whose best counterpart is the right one
    coalesce(n_right, 0) / nullif(n_true, 0) as completeness -- Share of all true counterparts that are among those
from totals
order by left_catalog, min_p_any;
