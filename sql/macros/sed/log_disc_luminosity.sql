-- log10 of the unreddened disc's lambda L_lambda at a rest wavelength, where the mean disc has log_ratio to L3000.
create or replace macro log_disc_luminosity(rest_aa, log_ratio, log_l3000, disc_slope) as
log_l3000 + log_ratio + coalesce(disc_slope, 0) * log10(rest_aa / 3000);
