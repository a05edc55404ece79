-- Eq. 8 of Marshall et al. 2022, from L_nu at 2 keV and the unreddened disc's lambda L_lambda at 2500 Angstrom.
create or replace macro alpha_ox(log_l_2kev, log_l2500) as 0.384 * (log_l_2kev - (log_l2500 - log10(2.99792458e18 / 2500)));
