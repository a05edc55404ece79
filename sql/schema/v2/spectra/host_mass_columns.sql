alter table decomposition_fits add column fiber_log_mass_host double; -- Stellar mass of the host's light in the spectrum; from the robust method only [log10(solMass)]
alter table decomposition_fits add column fiber_log_mass_host_err double; -- Its one-sigma error, from the decomposition and the stellar model [dex]
