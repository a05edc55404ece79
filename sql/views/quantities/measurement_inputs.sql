-- One row per spectrum and method: what its quantities are measured on, and whether they have been.
create or replace view measurement_inputs as
with recipes as (
    select
        subject as method,
        max(settings_hash) filter (command = 'measure') as recipe,
        -- That of the method's set, since a spectrum that cannot be decomposed may belong to no run.
        max(hubble_km_s_mpc) as hubble_km_s_mpc,
        max(omega_matter) as omega_matter
    from current_runs
    left join run_cosmologies using (run_id)
    where command in ('fit spectra', 'measure')
    group by subject
),

given as (
    select
        spectrum_id,
        method,
        decompositions.z,
        decompositions.status as decomposition_status, -- The status of the spectrum's decomposition
        case
            when status in ('not_fitted', 'stale', 'worker_crashed', 'timed_out') then 'not_decomposed'
            when status in ('no_good_pixels', 'no_redshift', 'star', 'redshift_too_low') then status
        end as refusal,
        -- A spectrum with no AGN has a host all the same.
        status in ('ok', 'unphysical_agn') as has_components, -- False if the whole spectrum stands for the AGN
        case when refusal is null then md5_number_lower(concat_ws(
            '|', spectrum_id, data_checksum, decompositions.z, coalesce(decompositions.mw_ebv, 0),
            case when has_components then fit_key end, recipe
        )) end as measure_key,
        flux_calibration,
        distance_modulus(nullif(greatest(decompositions.z, 0), 0), coalesce(hubble_km_s_mpc, 70), coalesce(omega_matter, 0.3))
            as modulus_mag,
        -- SDSS's spSpec files do not give their resolution; this is usual in its later files.
        coalesce(instrument_sigma_km_s, case when survey = 'sdss' then 60 end)
            as instrument_sigma_km_s, -- Gaussian width of the instrument's line profile, if it is known [km/s]
        data_checksum,
        first_pixel_id,
        coalesce(decompositions.mw_ebv, 0) as ebv, -- The Galactic E(B-V) that is removed [mag]
        host_fraction,
        host_fraction_err,
        fiber_log_mass_host,
        fit_key,
        decompositions.run_id as decomposition_run_id, -- The run that asked for the decomposition
        instrument_curve_km_s,
        start_aa,
        stop_aa
    from decompositions
    join spectra using (spectrum_id)
    left join recipes using (method)
)

select
    given.* exclude (refusal, flux_calibration, modulus_mag),
    case
        when refusal is not null then refusal
        when run_id is null then 'not_measured'
        when sigma_status in ('worker_crashed', 'timed_out') then sigma_status
        else 'ok'
    end as status, -- ok, or why nothing was measured
    -- 4 pi (10 pc)^2 is 10^40.07788 cm2, and fluxes are in units of 1e-17.
    case
        when flux_calibration = 'relative' or refusal is not null then null
        else 40.07788 - 17 + 0.4 * (modulus_mag - psf_calibration_offset(flux_calibration))
    end as log_l_per_flux, -- Add it to the log of a flux for that of a point source's luminosity; NULL without a flux unit
    run_id
from given
left join measured_hosts using (measure_key);
