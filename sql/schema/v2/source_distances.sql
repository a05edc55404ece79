-- What a table may say of a source's distance and of its position's error.
alter table sources add column distance_mpc double; -- Luminosity distance, where the table gives one [Mpc]
alter table sources add column pos_err double; -- One-sigma error of the position along each axis [arcsec]
