-- In a flat universe, by Gauss's rule of five points. The view run_cosmologies has each run's parameters.
create or replace macro distance_modulus(z, hubble_km_s_mpc := 70, omega_matter := 0.3) as
[
    25 + 5 * log10(
        299792.458 / hubble_km_s_mpc * (1 - span) ** -2 * span * (
            0.2369268851 * distance_integrand(1 - 0.0469100770 * span, omega_matter)
            + 0.4786286705 * distance_integrand(1 - 0.2307653449 * span, omega_matter)
            + 0.5688888889 * distance_integrand(1 - 0.5 * span, omega_matter)
            + 0.4786286705 * distance_integrand(1 - 0.7692346551 * span, omega_matter)
            + 0.2369268851 * distance_integrand(1 - 0.9530899230 * span, omega_matter)
        )
    )
    for span in [1 - (1 + z::double) ** -0.5]
][1];
