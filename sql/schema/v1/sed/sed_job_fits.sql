-- One row per finished job and model family. A quantity that the family does not fit is NULL.
create table sed_job_fits (
    job_id integer not null, -- The fit of one source's data with one set of settings and templates
    family varchar not null, -- Model family: agn_galaxy, agn_galaxy_lines, galaxy or agn
    status varchar not null, -- ok, not_converged, no_redshift, too_few_bands, empty_prior, numerical_failure, worker_crashed or timed_out
    fitted_in_run_id integer not null, -- The run that did the work
    n_bands smallint not null, -- Bands in the likelihood, with upper limits and any host fraction from a spectrum
    n_limits smallint not null, -- How many of them are upper limits
    n_parameters smallint not null, -- Free parameters of the family, and the redshift if it is free
    distance_mpc double, -- Luminosity distance, at the result's redshift and in the run's cosmology [Mpc]
    chi2 double, -- Chi-squared of the best fit: a typical draw of the default model, or the maximum likelihood of Marshall et al.'s, with the disc's changes between epochs
    variability_penalty double, -- What the freedom to vary adds to chi2 to give -2 ln L
    log_evidence double, -- Natural log of the likelihood's mean over the prior
    log_evidence_err double, -- Its Monte Carlo error
    ess double, -- Smallest effective sample size among log_mass, log_l3000, ebv and a free redshift
    cpu_seconds double not null, -- CPU time, with a share of the source's tables and without compilation [s]
    lightest_host_probability double, -- Posterior probability that the mass is within 0.5 dex of the prior's floor
    log_mass_p16 double, -- log10 of the surviving stellar mass, with remnants: 16th percentile [dex(solMass)]
    log_mass_p50 double, -- log10 of the surviving stellar mass, with remnants: median [dex(solMass)]
    log_mass_p84 double, -- log10 of the surviving stellar mass, with remnants: 84th percentile [dex(solMass)]
    log_age_p16 double, -- log10 of the time since star formation began: 16th percentile [dex(yr)]
    log_age_p50 double, -- log10 of the time since star formation began: median [dex(yr)]
    log_age_p84 double, -- log10 of the time since star formation began: 84th percentile [dex(yr)]
    log_tau_p16 double, -- log10 of the e-folding time of star formation: 16th percentile [dex(Gyr)]
    log_tau_p50 double, -- log10 of the e-folding time of star formation: median [dex(Gyr)]
    log_tau_p84 double, -- log10 of the e-folding time of star formation: 84th percentile [dex(Gyr)]
    log_tau_v_p16 double, -- log10 of the host's V-band optical depth: 16th percentile
    log_tau_v_p50 double, -- log10 of the host's V-band optical depth: median
    log_tau_v_p84 double, -- log10 of the host's V-band optical depth: 84th percentile
    log_l3000_p16 double, -- log10 of lambda L_lambda of the disc's unreddened continuum at 3000 A: 16th percentile [dex(erg/s)]
    log_l3000_p50 double, -- log10 of lambda L_lambda of the disc's unreddened continuum at 3000 A: median [dex(erg/s)]
    log_l3000_p84 double, -- log10 of lambda L_lambda of the disc's unreddened continuum at 3000 A: 84th percentile [dex(erg/s)]
    ebv_p16 double, -- E(B-V) of the disc and lines: 16th percentile [mag]
    ebv_p50 double, -- E(B-V) of the disc and lines: median [mag]
    ebv_p84 double, -- E(B-V) of the disc and lines: 84th percentile [mag]
    log_l_dust_p16 double, -- log10 of lambda L_lambda of the hot dust at 3 um: 16th percentile [dex(erg/s)]
    log_l_dust_p50 double, -- log10 of lambda L_lambda of the hot dust at 3 um: median [dex(erg/s)]
    log_l_dust_p84 double, -- log10 of lambda L_lambda of the hot dust at 3 um: 84th percentile [dex(erg/s)]
    emline_type_p16 double, -- Line type, from weak and blueshifted (-2) to strong (3): 16th percentile
    emline_type_p50 double, -- Line type, from weak and blueshifted (-2) to strong (3): median
    emline_type_p84 double, -- Line type, from weak and blueshifted (-2) to strong (3): 84th percentile
    z_p16 double, -- Redshift, if it is free: 16th percentile
    z_p50 double, -- Redshift, if it is free: median
    z_p84 double, -- Redshift, if it is free: 84th percentile
    log_mass_formed_p16 double, -- log10 of the stellar mass ever formed: 16th percentile [dex(solMass)]
    log_mass_formed_p50 double, -- log10 of the stellar mass ever formed: median [dex(solMass)]
    log_mass_formed_p84 double, -- log10 of the stellar mass ever formed: 84th percentile [dex(solMass)]
    agn_fraction_5100_p16 double, -- The AGN's share of the light at rest 5100 A: 16th percentile
    agn_fraction_5100_p50 double, -- The AGN's share of the light at rest 5100 A: median
    agn_fraction_5100_p84 double, -- The AGN's share of the light at rest 5100 A: 84th percentile
    agn_fraction_1um_p16 double, -- The AGN's share of the light at rest 1 um: 16th percentile
    agn_fraction_1um_p50 double, -- The AGN's share of the light at rest 1 um: median
    agn_fraction_1um_p84 double, -- The AGN's share of the light at rest 1 um: 84th percentile
    z_best double, -- Redshift: in the best fit, or as given
    log_mass_best double, -- log10 of the surviving stellar mass, with remnants: in the best fit [dex(solMass)]
    log_age_best double, -- log10 of the time since star formation began: in the best fit [dex(yr)]
    log_tau_best double, -- log10 of the e-folding time of star formation: in the best fit [dex(Gyr)]
    log_tau_v_best double, -- log10 of the host's V-band optical depth: in the best fit
    log_l3000_best double, -- log10 of lambda L_lambda of the disc's unreddened continuum at 3000 A: in the best fit [dex(erg/s)]
    ebv_best double, -- E(B-V) of the disc and lines: in the best fit [mag]
    log_l_dust_best double, -- log10 of lambda L_lambda of the hot dust at 3 um: in the best fit [dex(erg/s)]
    emline_type_best double -- Line type, from weak and blueshifted (-2) to strong (3): in the best fit
);
