-- One row per spectrum and method: the host's stellar mass, for the whole galaxy where there is imaging.
create or replace view host_masses as
with corrected as (
    select
        decompositions.*,
        luminosity_status,
        -- A host cannot lose less light than a point does. If it seems to by far, the AGN has varied, and the image is no use.
        case when fiber_log_mass_host is not null and delta_r_host < delta_r_agn + 0.25 then -0.4 * least(delta_r_host, delta_r_agn) end
            as aperture_dex,
        -- Colours change across a galaxy, and the AGN varies by some 0.15 mag between the image and the spectrum.
        sqrt(0.05 ** 2 + coalesce(0.06 * 10 ** (0.4 * (abs_r_host - abs_r_agn)), 0) ** 2) as aperture_err_dex,
        -- A galaxy's own motion, some 300 km/s, blurs its distance.
        2 * 300 / (299792.458 * greatest(z, 0.001)) / ln(10) as distance_err_dex
    from decompositions
    left join component_luminosities using (spectrum_id, method)
)

select
    spectrum_id,
    method,
    case
        when fiber_log_mass_host is not null then 'ok'
        when method = 'paper' then 'needs_robust_method'
        when status = 'upper_limit' then 'host_undetected'
        when status <> 'ok' then status
        when luminosity_status = 'no_flux_unit' then 'no_flux_unit'
        when run_id in (select run_id from runs where (settings ->> '/methods/robust/version') = '1') then 'outdated'
        else 'short_coverage'
    end as host_mass_status, -- ok, or why there is no stellar mass; outdated asks for another run of fit spectra
    fiber_log_mass_host + coalesce(aperture_dex, 0)
        as log_mass_host, -- Surviving stellar mass of the host, with remnants, within host_mass_aperture [log10(solMass)]
    sqrt(fiber_log_mass_host_err ** 2 + distance_err_dex ** 2 + case when aperture_dex is null then 0 else aperture_err_dex ** 2 end)
        as log_mass_host_err, -- Its one-sigma error, from the decomposition, the stellar model, the aperture and the distance [dex]
    case
        when aperture_dex is not null then 'total'
        when fiber_log_mass_host is not null then 'spectrum'
    end as host_mass_aperture, -- total if the mass is scaled to the cmodel image; spectrum if it counts only the light in the spectrum
    aperture_dex as host_aperture_dex, -- What the imaging adds to the mass in the spectrum [dex]
    fiber_log_mass_host,
    fiber_log_mass_host_err
from corrected;
