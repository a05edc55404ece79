-- Remove the spectra that have lost pixels or wavelengths, and the pixels that have lost their spectrum.
delete from wavelength_grids where grid_id in (from broken_grids);

delete from spectra
where spectrum_id not in (
    select spectrum_id
    from stored_pixels
    asof join spectra on pixel_id >= first_pixel_id
    where pixel_id < first_pixel_id + n_pixels and grid_id in (select grid_id from wavelength_grids)
    group by spectrum_id, n_pixels
    having count(*) = n_pixels
);

delete from stored_pixels
where pixel_id in (
    select pixel_id
    from stored_pixels
    asof left join spectra on pixel_id >= first_pixel_id
    where first_pixel_id is null or pixel_id >= first_pixel_id + n_pixels
);
