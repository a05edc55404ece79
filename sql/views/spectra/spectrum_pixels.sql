-- One row per spectrum and pixel, as observed.
create or replace view spectrum_pixels as
-- Pixels find their spectrum by blocks of ids, so that they stream past a small table and are never all in memory.
-- Every pixel has a match. With inner joins DuckDB would expect few rows, and hold them all to join the grids.
with blocks as (
    select
        spectrum_id,
        first_pixel_id,
        first_pixel_id + n_pixels as end_pixel_id,
        grid_id,
        first_grid_pixel,
        unnest(range(first_pixel_id >> 11, ((first_pixel_id + n_pixels - 1) >> 11) + 1)) as block_number
    from spectra
),

numbered as (
    select
        spectrum_id,
        pixel_id - first_pixel_id as pixel, -- Number of the pixel, counting from 0
        grid_id,
        (first_grid_pixel + pixel_id - first_pixel_id)::integer as grid_pixel,
        flux,
        ivar
    from stored_pixels
    left join blocks on pixel_id >> 11 = block_number and pixel_id >= first_pixel_id and pixel_id < end_pixel_id
)

select spectrum_id, pixel, wavelength_aa, flux, ivar
from numbered
left join wavelength_grids using (grid_id, grid_pixel);
