-- One row per AGN with S/N > 10, and method: its luminosity, and whether its host is detected (Fig. 11).
create or replace view host_detections as
select
    spectrum_id,
    method,
    z,
    quasar_abs_mag(total_i, z, -0.5, hubble_km_s_mpc, omega_matter) as abs_i, -- Absolute cmodel i of AGN and host, K-corrected for alpha_nu = -0.5; NULL without imaging [mag]
    has_host,
    morphology,
    settings_run_id
from spectrum_population
left join run_cosmologies on settings_run_id = run_cosmologies.run_id
left join (
    select spectrum_id, sdss_asinh_to_ab(cmodel_mag, band) - coalesce(extinction_mag, 0) as total_i
    from spectrum_magnitudes
    where band = 'sdss_i'
) using (spectrum_id)
where is_agn and passes_snr;
