-- A relation with rows of sed_results, and beside each fit the columns of sed_xrays.
create or replace macro with_xrays(fits) as table
with bands as (
    select
        catalog,
        source_id,
        hardness_ratio,
        case when xray_luminosity > 0 then xray_luminosity end as listed_l_x,
        case when xray_soft_flux > 0 then xray_soft_flux end as soft,
        case when xray_hard_flux > 0 then xray_hard_flux end as hard,
        coalesce(xray_soft_is_limit, false) as soft_is_limit,
        coalesce(xray_hard_is_limit, false) as hard_is_limit
    from sources
),

power_laws as (
    select
        *,
        coalesce(soft > 0 and not soft_is_limit, false) as has_soft,
        coalesce(hard > 0 and not hard_is_limit, false) as has_hard,
        photon_index_of(soft, hard) as slope,
        log10(4 * pi()) + 2 * log10(distance_mpc * 3.085677581491367e24) as log_area_cm2
    from query_table(fits)
    inner join bands using (catalog, source_id)
    where distance_mpc is not null
),

indexed as (
    select
        *,
        case when has_soft and has_hard then slope when coalesce(soft, hard) > 0 then 1.5 end as gamma,
        case
            when has_soft then soft / power_law_flux(gamma, 0.5, 2)
            when has_hard then hard / power_law_flux(gamma, 2, 10)
        end as flux_per_kev
    from power_laws
)

select
    * exclude (listed_l_x, soft, hard, soft_is_limit, hard_is_limit, has_soft, has_hard, slope, log_area_cm2, gamma, flux_per_kev),
    gamma as photon_index, -- Photon index from the 0.5-2 and 2-10 keV fluxes; 1.5 unless both are detections
    has_soft and has_hard as photon_index_is_measured, -- Whether both are
    coalesce(
        log_area_cm2 + log10(hard) + (gamma - 2) * log10(1 + z), log10(listed_l_x)
    ) as log_l_x, -- log10 of the apparent luminosity in rest 2-10 keV, from the hard flux or else the catalogue [dex(erg/s)]
    hard_is_limit as l_x_is_limit, -- Whether that is an upper limit
    log_area_cm2 + log10(flux_per_kev / 2.417989242e17) + (1 - gamma) * log10(2 / (1 + z)) - log10(1 + z)
    as log_l_2kev, -- log10 of the luminosity density at rest 2 keV, if a band is detected [dex(erg/s/Hz)]
    case
        when coalesce(hardness_ratio, slope) is null or (soft_is_limit and hard_is_limit) then null
        when soft_is_limit then 'hardness_lower_limit'
        when hard_is_limit then 'hardness_upper_limit'
        when coalesce(hardness_ratio > -0.2, slope <= 1) then 'obscured'
        else 'unobscured'
    end as obscuration, -- obscured, unobscured, hardness_lower_limit or hardness_upper_limit
    case
        when obscuration is not null then case when hardness_ratio is null then 'photon_index' else 'hardness_ratio' end
    end as obscuration_rule -- Obscured means a hardness_ratio above -0.2 or, without one, a photon_index of at most 1
from indexed;
