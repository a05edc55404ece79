-- What the panchromatic model adds to a fit's summary. It has one row a job, and Marshall's model has four.
alter table sed_job_fits add column agn_probability double; -- Probability that L_bol exceeds 10^32.7 erg/s for each solar mass of stars
alter table sed_job_fits add column p_value double; -- Chance that the model would make data that it fits worse; small means a poor fit
alter table sed_job_fits add column flags varchar[]; -- Reasons for doubt, which sed_flags explains
alter table sed_job_fits add column is_reliable boolean; -- Whether none of them spoils the fit
alter table sed_job_fits add column host_is_seen boolean; -- Whether the data need the host's starlight
alter table sed_job_fits add column host_dust_is_seen boolean; -- Whether they need the light of its dust
alter table sed_job_fits add column log_mass_p95 double; -- log10 of the surviving stellar mass: 95th percentile [dex(solMass)]
alter table sed_job_fits add column log_sfr_p95 double; -- log10 of the star-formation rate: 95th percentile [dex(solMass/yr)]
alter table sed_job_fits add column log_l3000_p95 double; -- log10 of L3000: 95th percentile [dex(erg/s)]
alter table sed_job_fits add column log_sfr_p16 double; -- log10 of the star-formation rate over the last 100 Myr: 16th percentile [dex(solMass/yr)]
alter table sed_job_fits add column log_sfr_p50 double; -- log10 of the star-formation rate over the last 100 Myr: median [dex(solMass/yr)]
alter table sed_job_fits add column log_sfr_p84 double; -- log10 of the star-formation rate over the last 100 Myr: 84th percentile [dex(solMass/yr)]
alter table sed_job_fits add column log_l_ir_p16 double; -- log10 of the host dust's luminosity from 8 to 1000 um: 16th percentile [dex(erg/s)]
alter table sed_job_fits add column log_l_ir_p50 double; -- log10 of the host dust's luminosity from 8 to 1000 um: median [dex(erg/s)]
alter table sed_job_fits add column log_l_ir_p84 double; -- log10 of the host dust's luminosity from 8 to 1000 um: 84th percentile [dex(erg/s)]
alter table sed_job_fits add column log_l6um_p16 double; -- log10 of the AGN's apparent lambda L_lambda at rest 6 um: 16th percentile [dex(erg/s)]
alter table sed_job_fits add column log_l6um_p50 double; -- log10 of the AGN's apparent lambda L_lambda at rest 6 um: median [dex(erg/s)]
alter table sed_job_fits add column log_l6um_p84 double; -- log10 of the AGN's apparent lambda L_lambda at rest 6 um: 84th percentile [dex(erg/s)]
alter table sed_job_fits add column agn_fraction_ir_p16 double; -- The AGN's share of the light from 8 to 1000 um: 16th percentile
alter table sed_job_fits add column agn_fraction_ir_p50 double; -- The AGN's share of the light from 8 to 1000 um: median
alter table sed_job_fits add column agn_fraction_ir_p84 double; -- The AGN's share of the light from 8 to 1000 um: 84th percentile
alter table sed_job_fits add column disc_slope_p16 double; -- Change in the disc's power of wavelength; positive is redder: 16th percentile
alter table sed_job_fits add column disc_slope_p50 double; -- Change in the disc's power of wavelength; positive is redder: median
alter table sed_job_fits add column disc_slope_p84 double; -- Change in the disc's power of wavelength; positive is redder: 84th percentile
alter table sed_job_fits add column rest_nuv_r_p16 double; -- The host's rest-frame NUV - r, AB, as dimmed by its dust: 16th percentile [mag]
alter table sed_job_fits add column rest_nuv_r_p50 double; -- The host's rest-frame NUV - r, AB, as dimmed by its dust: median [mag]
alter table sed_job_fits add column rest_nuv_r_p84 double; -- The host's rest-frame NUV - r, AB, as dimmed by its dust: 84th percentile [mag]
alter table sed_job_fits add column rest_u_v_p16 double; -- The host's rest-frame U - V, AB, as dimmed by its dust: 16th percentile [mag]
alter table sed_job_fits add column rest_u_v_p50 double; -- The host's rest-frame U - V, AB, as dimmed by its dust: median [mag]
alter table sed_job_fits add column rest_u_v_p84 double; -- The host's rest-frame U - V, AB, as dimmed by its dust: 84th percentile [mag]
alter table sed_job_fits add column rest_v_j_p16 double; -- The host's rest-frame V - J, AB, as dimmed by its dust: 16th percentile [mag]
alter table sed_job_fits add column rest_v_j_p50 double; -- The host's rest-frame V - J, AB, as dimmed by its dust: median [mag]
alter table sed_job_fits add column rest_v_j_p84 double; -- The host's rest-frame V - J, AB, as dimmed by its dust: 84th percentile [mag]
alter table sed_job_fits add column rest_g_r_p16 double; -- The host's rest-frame g - r, AB, as dimmed by its dust: 16th percentile [mag]
alter table sed_job_fits add column rest_g_r_p50 double; -- The host's rest-frame g - r, AB, as dimmed by its dust: median [mag]
alter table sed_job_fits add column rest_g_r_p84 double; -- The host's rest-frame g - r, AB, as dimmed by its dust: 84th percentile [mag]

alter table sed_job_draws add column log_sfr float; -- log10 of the star-formation rate over the last 100 Myr [dex(solMass/yr)]
alter table sed_job_draws add column log_l_ir float; -- log10 of the host dust's luminosity from 8 to 1000 um [dex(erg/s)]
alter table sed_job_draws add column log_l6um float; -- log10 of the AGN's apparent lambda L_lambda at rest 6 um [dex(erg/s)]
alter table sed_job_draws add column agn_fraction_ir float; -- The AGN's share of the light from 8 to 1000 um
alter table sed_job_draws add column disc_slope float; -- Change in the disc's power of wavelength; positive is redder
alter table sed_job_draws add column rest_nuv_r float; -- The host's rest-frame NUV - r, AB, as dimmed by its dust [mag]
alter table sed_job_draws add column rest_u_v float; -- The host's rest-frame U - V, AB, as dimmed by its dust [mag]
alter table sed_job_draws add column rest_v_j float; -- The host's rest-frame V - J, AB, as dimmed by its dust [mag]
alter table sed_job_draws add column rest_g_r float; -- The host's rest-frame g - r, AB, as dimmed by its dust [mag]
alter table sed_job_draws add column agn_fraction_5100 float; -- The AGN's share of the light at rest 5100 A
alter table sed_job_draws add column agn_fraction_1um float; -- The AGN's share of the light at rest 1 um

alter table sed_job_fluxes add column host_dust_ujy double; -- The best fit's flux density from the host's dust [uJy]
alter table sed_job_fluxes add column total_ujy double; -- The panchromatic model's whole flux density [uJy]
alter table sed_job_fluxes add column model_err_ujy double; -- The allowance for the model's own error [uJy]
alter table sed_job_fluxes add column residual double; -- Measured minus modelled, over the two errors combined

alter table sed_jobs add column xray_hash varchar; -- Hash of the X-ray fluxes, if they constrain the fit
