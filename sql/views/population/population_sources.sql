-- One row per source that population statistics use: a reliable fit of an AGN with a host.
create or replace view population_sources as
with composites as (
    select * from sed_results where reliable and family in ('agn_galaxy', 'agn_galaxy_lines')
)

select
    fits.*,
    case
        when fits.model != 'marshall' then null
        when family = 'agn_galaxy' then 'average_lines'
        when emline_type_p50 >= 0 then 'strong_lines'
        else 'weak_lines'
    end as line_type, -- In Marshall et al.'s model: average_lines or, where free lines are preferred, strong_lines or weak_lines
    list_filter([
        'all',
        obscuration,
        case
            when z < 1 then 'z_below_1'
            when z < 1.6 then 'z_1_to_1.6'
            when z < 2.5 then 'z_1.6_to_2.5'
            else 'z_above_2.5'
        end,
        line_type
    ], lambda name: name is not null) as populations, -- all, and its class of obscuration, range of redshift and line type
    log_l_dust_p84 - log_l_dust_p16 < 1 as l_dust_is_detected, -- Whether L3um is known to 1 dex; if not, its median leans on the prior
    alpha_ox(case when not models.used_xrays then log_l_2kev end, log_disc_luminosity(2500, log_ratio_2500, log_l3000_p84, disc_slope_p50)) as alpha_ox_p16, -- Slope from 2500 A to 2 keV: 16th percentile
    alpha_ox(case when not models.used_xrays then log_l_2kev end, log_disc_luminosity(2500, log_ratio_2500, log_l3000_p50, disc_slope_p50)) as alpha_ox_p50, -- Slope from 2500 A to 2 keV: median
    alpha_ox(case when not models.used_xrays then log_l_2kev end, log_disc_luminosity(2500, log_ratio_2500, log_l3000_p16, disc_slope_p50)) as alpha_ox_p84 -- Slope from 2500 A to 2 keV: 84th percentile
from with_xrays(composites) as fits
inner join sed_run_models as models using (run_id);
