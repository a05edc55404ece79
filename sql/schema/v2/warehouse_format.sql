-- The file lists what agndb made in it, so that a later release can tell that from the user's own work.
alter table warehouse_format add column views varchar[]; -- The views that agndb made
alter table warehouse_format add column macros varchar[]; -- The macros that agndb made

update warehouse_format set
    views = regexp_extract_all('
        agn_continua aic_margins alpha_ox_correlations angle_correlations angle_distributions aperture_offsets
        black_hole_masses component_luminosities composite_draws decomposition_settings decompositions
        detected_hosts ebv_distributions eigencoefficients emission_lines experiment_comparison
        experiment_coverage experiment_modes experiment_noiseless experiment_results experiment_snr family_counts
        galaxy_angles host_colour_magnitude host_detection_fractions host_detections host_luminosities
        host_quantities hot_dust_relation line_comparisons line_summaries marshall_comparison marshall_counts
        marshall_published mass_calibrations mass_luminosity_correlations matches measurement_inputs
        paper_comparison plate_offsets population_draws population_fits population_inputs population_luminosities
        population_masses population_members population_samples population_sources run_decompositions
        run_summaries sample_drops sample_funnel sed_chains sed_fits sed_fluxes sed_inputs sed_results
        sed_run_fits sed_samples sed_sources sed_spectra sed_xrays source_cutouts spectrum_funnel spectrum_inputs
        spectrum_magnitudes spectrum_pixels spectrum_places spectrum_population spectrum_quantities
        spectrum_selection table2 table2_rows vanden_berk_agreement vanden_berk_comparison vanden_berk_headlines
        vanden_berk_published xray_optical_relation
    ', '\w+'),
    macros = regexp_extract_all('
        akaike alpha_ox angle_correlations_of by_gri coordinate_name correlation_p_value described_draws
        distance_modulus eddington_abs_r family_rank good_share host_aperture_offset hubble_ratio interpolate_gri
        jun_im_log_l_dust log_bolometric log_disc_ratio log_dust_ratio log_error marconi_log_l_x photon_index_of
        population_correlations population_histograms population_means power_law_flux printed_log_l5100
        psf_calibration_offset quasar_abs_mag run_differences run_values sdss_asinh_to_ab sdss_spectrum_id
        sky_cell sky_pairs sky_separation_arcsec sky_zone sky_zone_cells spectra_of virial_log_mass
        without_instrument
    ', '\w+');
