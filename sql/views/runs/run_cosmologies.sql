-- One row per run that fitted SEDs or spectra: the flat cosmology of its distances and luminosities.
create or replace view run_cosmologies as
select
    run_id,
    json_extract(settings, '$..hubble_km_s_mpc')[1]::double as hubble_km_s_mpc, -- Hubble constant [km/s/Mpc]
    json_extract(settings, '$..omega_matter')[1]::double as omega_matter -- Density of matter today, over the critical density
from runs
where hubble_km_s_mpc is not null;
