-- One row per broad line: its single-epoch calibration of black-hole mass.
create or replace view mass_calibrations as
select
    line, -- The broad line: hbeta, mgii, halpha or civ
    preference, -- Where several lines give a mass, spectrum_quantities takes the lowest number
    reference, -- The paper
    rest_aa, -- Where the continuum's luminosity is taken; NULL for the line's own luminosity [Angstrom]
    zero_point::double as zero_point, -- Mass at the pivot and a FWHM of 1000 km/s [log10(solMass)]
    log_l_pivot, -- The luminosity of the zero point [log10(erg/s)]
    luminosity_slope::double as luminosity_slope, -- Power of the luminosity
    width_slope::double as width_slope -- Power of the FWHM
from (
    values
    ('hbeta', 1, 'Vestergaard & Peterson 2006', 5100, 6.91, 44, 0.5, 2),
    ('mgii', 2, 'Shen et al. 2011', 3000, 6.74, 44, 0.62, 2),
    ('halpha', 3, 'Greene & Ho 2005', null, log10(2e6), 42, 0.55, 2.06),
    ('civ', 4, 'Coatman et al. 2017', 1350, 6.71, 44, 0.53, 2)
) as listed (line, preference, reference, rest_aa, zero_point, log_l_pivot, luminosity_slope, width_slope);
