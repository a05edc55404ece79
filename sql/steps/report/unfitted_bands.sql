-- The photometry of the listed sources that have no fit, at each band's mean wavelength.
with centres as (
    select
        catalog,
        band,
        list_dot_product(wavelength_aa, transmission) / list_sum(transmission) as wavelength_aa
    from bands
)

select
    catalog,
    source_id,
    band,
    wavelength_aa,
    status as usage,
    flux_ujy,
    flux_err_ujy as sigma_ujy
from photometry
inner join centres using (catalog, band)
semi join (select catalog, source_id from listed where family is null) using (catalog, source_id)
where flux_ujy is not null;
