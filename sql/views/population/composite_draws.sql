-- One row per draw of an AGN with a host for each reliable source, whether or not the source needs both.
-- Under Marshall et al.'s model these are the draws of agn_galaxy_lines.
-- Hierarchical models use these: leaving out the sources that prefer no host would bias the masses.
-- For that reason it has none of the fits that kept only their preferred family's draws.
create or replace view composite_draws as
with trusted as (
    select * from sed_results where reliable
),

free_lines as (
    select catalog, source_id, job_id, fits.family, settings_run_id, z, log_l_x, l_x_is_limit, log_l_2kev
    from with_xrays(trusted)
    inner join sed_job_fits as fits using (job_id)
    where
        (model != 'marshall' or fits.family = 'agn_galaxy_lines') and fits.status = 'ok'
        and settings_run_id not in (select runs.run_id from runs where (settings ->> 'draws_of') = 'preferred')
)

select * from described_draws(free_lines);
