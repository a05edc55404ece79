-- One row per ingested spectrum. Its pixels are in spectrum_pixels.
alter table spectra add column is_flux_calibrated boolean; -- False for counts, or a flux in no known unit: the continuum's shape may be the instrument's
alter table spectra add column has_estimated_errors boolean default false; -- Whether the errors come from the flux's own scatter, because the file has none
alter table spectra add column instrument_curve_km_s float[]; -- instrument_sigma_km_s in equal steps of log wavelength, from start_aa to stop_aa [km/s]
alter table spectra add column read_options json; -- The options that the user gave for its file, which a later ingest of that file keeps

-- Format 1 kept the options with the run. They replaced what any file stated, which stays so for files that were named.
update spectra
set
    is_flux_calibrated = flux_calibration <> 'relative' or given.flux_unit is not null,
    read_options = case when len(json_keys(given.options)) > 0 then json_merge_patch(
        given.options,
        json_object('insisted', case when given.were_named then json_keys(given.options) else [] end)
    ) end
from (
    select
        run_id,
        settings ->> 'flux_unit' as flux_unit,
        json_merge_patch('{}', json_object(
            'z', settings -> 'z', 'ra', settings -> 'ra', 'dec', settings -> 'dec', 'mw_ebv', settings -> 'mw_ebv',
            'wavelength_unit', settings -> 'wavelength_unit', 'flux_unit', settings -> 'flux_unit'
        )) as options,
        json_array_length(settings -> 'paths') = (settings ->> 'n_files')::integer as were_named
    from runs
) as given
where spectra.run_id = given.run_id;
