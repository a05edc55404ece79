-- One row per detected host or inactive galaxy with S/N > 10, and method: its classification angles (Fig. 12).
create or replace view galaxy_angles as
select
    spectrum_id,
    method,
    population, -- hosts, or inactive for the spectra classed as galaxies
    phi_host,
    theta_host,
    settings_run_id
from galaxy_angles_of(spectrum_population);
