-- The Gaussian width of the instrument's line profile at an observed wavelength, in km/s, from columns of spectra.
-- It is the nearest value of the curve, or NULL without a curve.
create or replace macro instrument_sigma_at(observed_aa, instrument_curve_km_s, start_aa, stop_aa) as
instrument_curve_km_s[
    1 + round(
        (len(instrument_curve_km_s) - 1) * least(1, greatest(0, ln(observed_aa / start_aa) / ln(stop_aa / start_aa)))
    )::integer
]::double;
