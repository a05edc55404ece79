-- The main lines' luminosities and widths, side by side. `lines` names emission_lines, or a query of it.
create or replace macro line_summaries_of(lines) as table
select
    spectrum_id,
    method,
    any_value(status) filter (line = 'halpha') as halpha_status, -- ok, or why broad Halpha has no luminosity and width
    any_value(log_l) filter (line = 'halpha') as log_l_halpha, -- Luminosity of broad Halpha [log10(erg/s)]
    any_value(log_l_err) filter (line = 'halpha') as log_l_halpha_err, -- Its one-sigma error [dex]
    any_value(fwhm_km_s) filter (line = 'halpha') as fwhm_halpha_km_s, -- Full width at half maximum of broad Halpha [km/s]
    any_value(fwhm_err_km_s) filter (line = 'halpha') as fwhm_halpha_err_km_s, -- Its one-sigma error [km/s]
    any_value(status) filter (line = 'hbeta') as hbeta_status, -- ok, or why broad Hbeta has no luminosity and width
    any_value(log_l) filter (line = 'hbeta') as log_l_hbeta, -- Luminosity of broad Hbeta [log10(erg/s)]
    any_value(log_l_err) filter (line = 'hbeta') as log_l_hbeta_err, -- Its one-sigma error [dex]
    any_value(fwhm_km_s) filter (line = 'hbeta') as fwhm_hbeta_km_s, -- Full width at half maximum of broad Hbeta [km/s]
    any_value(fwhm_err_km_s) filter (line = 'hbeta') as fwhm_hbeta_err_km_s, -- Its one-sigma error [km/s]
    any_value(status) filter (line = 'mgii') as mgii_status, -- ok, or why broad Mg II has no luminosity and width
    any_value(log_l) filter (line = 'mgii') as log_l_mgii, -- Luminosity of broad Mg II [log10(erg/s)]
    any_value(log_l_err) filter (line = 'mgii') as log_l_mgii_err, -- Its one-sigma error [dex]
    any_value(fwhm_km_s) filter (line = 'mgii') as fwhm_mgii_km_s, -- Full width at half maximum of broad Mg II [km/s]
    any_value(fwhm_err_km_s) filter (line = 'mgii') as fwhm_mgii_err_km_s, -- Its one-sigma error [km/s]
    any_value(status) filter (line = 'oiii') as oiii_status, -- ok, or why [O III] 5008 has no luminosity and width
    any_value(log_l) filter (line = 'oiii') as log_l_oiii, -- Luminosity of [O III] 5008 [log10(erg/s)]
    any_value(log_l_err) filter (line = 'oiii') as log_l_oiii_err, -- Its one-sigma error [dex]
    any_value(fwhm_km_s) filter (line = 'oiii') as fwhm_oiii_km_s, -- Full width at half maximum of [O III] 5008 [km/s]
    any_value(fwhm_err_km_s) filter (line = 'oiii') as fwhm_oiii_err_km_s, -- Its one-sigma error [km/s]
    any_value(w80_km_s) filter (line = 'oiii') as w80_oiii_km_s, -- Width that holds 80% of [O III] 5008 [km/s]
    any_value(w80_err_km_s) filter (line = 'oiii') as w80_oiii_err_km_s, -- Its one-sigma error [km/s]
    any_value(status) filter (line = 'civ') as civ_status, -- ok, or why C IV has no luminosity and width
    any_value(log_l) filter (line = 'civ') as log_l_civ, -- Luminosity of C IV [log10(erg/s)]
    any_value(log_l_err) filter (line = 'civ') as log_l_civ_err, -- Its one-sigma error [dex]
    any_value(fwhm_km_s) filter (line = 'civ') as fwhm_civ_km_s, -- Full width at half maximum of C IV [km/s]
    any_value(fwhm_err_km_s) filter (line = 'civ') as fwhm_civ_err_km_s, -- Its one-sigma error [km/s]
    any_value(flux) filter (line = 'feii') / any_value(flux) filter (line = 'hbeta')
        as r_feii, -- Flux of Fe II in 4434-4684 Angstrom over that of broad Hbeta
    r_feii * sqrt(sum((flux_err / flux) ** 2) filter (line in ('feii', 'hbeta'))) as r_feii_err, -- Its one-sigma error
    any_value(flux_limit) filter (line = 'feii') / any_value(flux) filter (line = 'hbeta')
        as r_feii_limit -- Three-sigma upper limit on r_feii, if Fe II is not detected
from query_table(lines)
group by spectrum_id, method;
