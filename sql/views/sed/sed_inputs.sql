-- One row per source: what an SED fit would be given now.
create or replace view sed_inputs as
with curves as (
    select
        catalog,
        band,
        -- Without an aggregate, DuckDB moves the hash past the join and repeats it for every source.
        min(md5(wavelength_aa::varchar || transmission::varchar)) as curve_hash
    from bands
    group by catalog, band
),

observed as (
    select
        catalog,
        source_id,
        bit_xor(md5_number(concat_ws('|', band, curve_hash, status, flux_ujy, flux_err_ujy))) as photometry_hash
    from photometry
    inner join curves using (catalog, band)
    where status in ('detected', 'upper_limit')
    group by catalog, source_id
)

select
    catalog,
    source_id,
    ra,
    dec,
    z,
    redshift_err,
    distance_mpc,
    [
        { 'flux': xray_soft_flux, 'error': xray_soft_flux_err, 'is_limit': xray_soft_is_limit },
        { 'flux': xray_hard_flux, 'error': xray_hard_flux_err, 'is_limit': xray_hard_is_limit }
    ] as xrays, -- The soft and the hard X-ray flux
    md5(xrays::varchar) as xray_hash, -- Hash of those
    md5(
        concat(z, '|', hex(photometry_hash), '|' || redshift_err, '|at ' || distance_mpc)
    ) as data_hash -- Hash of the redshift and its error, the distance, photometry and filter curves
from sources
left join observed using (catalog, source_id);
