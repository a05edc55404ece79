-- One row per ingested spectrum. Its pixels are in spectrum_pixels.
alter table spectra add column is_flux_calibrated boolean; -- False for counts, or a flux in no known unit: the continuum's shape may be the instrument's
alter table spectra add column has_estimated_errors boolean default false; -- Whether the errors come from the flux's own scatter, because the file has none
alter table spectra add column instrument_curve_km_s float[]; -- instrument_sigma_km_s in equal steps of log wavelength, from start_aa to stop_aa [km/s]
alter table spectra add column read_options json; -- The options that the user gave for its file, which a later ingest of that file keeps
update spectra set is_flux_calibrated = flux_calibration <> 'relative';
