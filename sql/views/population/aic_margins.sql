-- One row per source fitted with Marshall et al.'s model: by how much its preferred family won.
create or replace view aic_margins as
with compared as (
    select
        catalog,
        source_id,
        best.family,
        best.settings_run_id,
        arg_min(other.family, (other.aic, other.family)) filter (other.family != best.family) as runner_up,
        min(other.aic - best.aic) filter (other.family != best.family) as aic_margin,
        min(other.aic) filter (other.family = 'galaxy') as galaxy_aic,
        min(other.aic) filter (other.family in ('agn_galaxy', 'agn_galaxy_lines')) as composite_aic
    from sed_results as best
    inner join sed_run_fits as other using (catalog, source_id, run_id, job_id)
    where best.aic is not null
    group by catalog, source_id, best.family, best.settings_run_id
)

select
    catalog,
    source_id,
    family,
    runner_up, -- The other family with the least AIC
    aic_margin, -- Its AIC less the preferred family's; negative only if it had no freedom left
    aic_margin < 1 as is_close_call, -- Whether the margin is under 1
    abs(galaxy_aic - composite_aic) < 1 as is_agn_close_call, -- Whether galaxy and the better composite are within 1
    settings_run_id
from compared;
