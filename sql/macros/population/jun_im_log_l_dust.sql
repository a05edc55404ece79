-- The luminosity at 3 microns expected from that at 5100 Angstrom: Jun & Im 2013, as Eq. 5 of Marshall et al. 2022.
create or replace macro jun_im_log_l_dust(log_l5100, log_dust_ratio) as 1.014 * log_l5100 - 0.655 - log_dust_ratio;
