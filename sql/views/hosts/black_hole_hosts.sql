-- One row per broad-line AGN and method: its black hole beside its host, from its best reliable spectrum.
create or replace view black_hole_hosts as
with measured as materialized (
    select
        spectrum_id,
        method,
        spectrum_quantities.z,
        snr_i,
        ra,
        "dec",
        log_mass_bh,
        log_mass_bh_err,
        mass_line,
        log_mass_host,
        log_mass_host_err,
        host_mass_aperture,
        log_mass_bh - log_mass_host as log_mass_ratio, -- The black hole's mass over the host's stellar mass [dex]
        log10(sigma_km_s) as log_sigma, -- Stellar velocity dispersion within the aperture [log10(km/s)]
        log_error(sigma_km_s, sigma_err_km_s) as log_sigma_err, -- Its one-sigma error [dex]
        log_l_bol,
        log_eddington_ratio
    from spectrum_quantities
    inner join (select spectrum_id, snr_i, ra, "dec" from spectra) using (spectrum_id)
    where reliable and log_mass_bh is not null and coalesce(log_mass_host, sigma_km_s) is not null
),

-- Spectra within 2 arcsec are of one object. They lie in the same or the next strip of declination.
strips as (
    select spectrum_id, method, snr_i, ra, "dec", floor("dec" * 1800) + unnest([-1, 0, 1]) as strip from measured
)

select measured.*
from measured
anti join strips as better
    on measured.method = better.method
    and floor(measured."dec" * 1800) = better.strip
    and (coalesce(better.snr_i, 0), better.spectrum_id) > (coalesce(measured.snr_i, 0), measured.spectrum_id)
    and abs(better."dec" - measured."dec") < 2 / 3600
    and abs((better.ra - measured.ra + 540) % 360 - 180) * cos(radians(measured."dec")) < 2 / 3600;
