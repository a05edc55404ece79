-- One row per fit and observed band, whether or not the fit is current.
create or replace view sed_run_fluxes as
select
    sed_job_fluxes.* exclude (total_ujy, residual),
    coalesce(total_ujy, galaxy_ujy + disc_ujy + disc_change_ujy + dust_ujy) as model_ujy, -- The best fit's flux density [uJy]
    coalesce(
        residual, case when usage != 'upper_limit' or model_ujy > flux_ujy then (flux_ujy - model_ujy) / sigma_ujy end
    ) as residual -- Measured minus modelled, over the band's error combined with any of the model's
from sed_job_fluxes;
