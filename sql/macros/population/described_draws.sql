-- The draws of the fits that a relation lists by job_id and family, with what is derived from them.
create or replace macro described_draws(fits) as table
select
    catalog,
    source_id,
    sed_job_draws.* exclude (fitted_z),
    coalesce(fitted_z, z) as z, -- Redshift: the draw's, if it is free
    log_l3000 + log_bolometric_correction as log_l_bol, -- log10 of the AGN's bolometric luminosity [dex(erg/s)]
    case
        when not (l_x_is_limit or models.used_xrays) then log_l_x
    end as log_l_x, -- log10 of the apparent luminosity in rest 2-10 keV; NULL for an upper limit, or a fit that used X-rays [dex(erg/s)]
    case
        when not models.used_xrays then alpha_ox(log_l_2kev, log_disc_luminosity(2500, log_ratio_2500, log_l3000, disc_slope))
    end as alpha_ox, -- Slope from 2500 A to 2 keV; NULL for a fit that used X-rays, whose prior assumes it
    settings_run_id
from sed_job_draws
inner join query_table(fits) using (job_id, family)
inner join sed_run_models as models on models.run_id = settings_run_id;
