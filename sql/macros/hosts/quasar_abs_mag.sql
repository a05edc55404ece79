-- The absolute magnitude in the same band, K-corrected to z = 0 for f_nu proportional to nu ** alpha_nu.
create or replace macro quasar_abs_mag(mag, z, alpha_nu := -0.5, hubble_km_s_mpc := 70, omega_matter := 0.3) as
mag - distance_modulus(z, hubble_km_s_mpc, omega_matter) + 2.5 * (1 + alpha_nu) * log10(1 + z);
