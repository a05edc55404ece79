-- What the comoving distance in a flat universe integrates over u = (1 + z) ** -0.5, in units of 2c / H0.
create or replace macro distance_integrand(u, omega_matter) as (omega_matter + (1 - omega_matter) * u ** 6) ** -0.5;
