-- One row per measurement of a spectrum: the narrow lines' ratios and the BPT class. narrow_line_ratios shows the current ones.
create or replace view measured_ratios as
with narrow as (
    select
        measure_key,
        line,
        { 'flux': flux, 'error': flux_err, 'most': coalesce(flux, flux_limit) } as measured
    from measured_lines
    where kind = 'narrow'
),

side_by_side as (
    select
        measure_key,
        any_value(measured) filter (line = 'halpha_narrow') as halpha,
        any_value(measured) filter (line = 'hbeta_narrow') as hbeta,
        any_value(measured) filter (line = 'nii') as nii,
        any_value(measured) filter (line = 'sii') as sii,
        any_value(measured) filter (line = 'oi') as oi,
        any_value(measured) filter (line = 'oiii') as oiii
    from narrow
    group by measure_key
),

ratios as (
    select
        *,
        log10(nii.flux / halpha.flux) as log_nii_halpha, -- [N II] 6585 over narrow Halpha [dex]
        log_ratio_error(nii, halpha) as log_nii_halpha_err, -- Its one-sigma error [dex]
        log10(sii.flux / halpha.flux) as log_sii_halpha, -- [S II] 6718 and 6733 over narrow Halpha [dex]
        log_ratio_error(sii, halpha) as log_sii_halpha_err, -- Its one-sigma error [dex]
        log10(oi.flux / halpha.flux) as log_oi_halpha, -- [O I] 6302 over narrow Halpha [dex]
        log_ratio_error(oi, halpha) as log_oi_halpha_err, -- Its one-sigma error [dex]
        log10(oiii.flux / hbeta.flux) as log_oiii_hbeta, -- [O III] 5008 over narrow Hbeta [dex]
        log_ratio_error(oiii, hbeta) as log_oiii_hbeta_err, -- Its one-sigma error [dex]
        halpha.flux / hbeta.flux as balmer_decrement, -- Narrow Halpha over narrow Hbeta
        balmer_decrement * ln(10) * log_ratio_error(halpha, hbeta) as balmer_decrement_err, -- Its one-sigma error
        -- Case B gives 2.86, and the curve of Cardelli et al. 1989 has k(Hbeta) - k(Halpha) = 1.074.
        2.5 / 1.074 * log10(balmer_decrement / 2.86) as ebv_gas, -- E(B-V) of the gas, from the decrement; noise can make it negative [mag]
        2.5 / 1.074 * log_ratio_error(halpha, hbeta) as ebv_gas_err, -- Its one-sigma error [mag]
        bpt_region(log10(nii.most / halpha.flux), log10(oiii.most / hbeta.flux), null) as at_most,
        bpt_region(log_nii_halpha, log10(oiii.flux / least(hbeta.most, halpha.flux / 2.86)), log_sii_halpha) as at_least
    from side_by_side
)

select
    * exclude (halpha, hbeta, nii, sii, oi, oiii, at_most, at_least),
    -- A line that is not detected leaves the class open, unless every flux below its limit gives the same one.
    coalesce(
        bpt_region(log_nii_halpha, log_oiii_hbeta, log_sii_halpha),
        case when at_most = 'star_forming' then at_most when at_least = 'seyfert' then at_least end
    ) as bpt_class -- star_forming, composite, seyfert or liner; NULL if the lines do not tell
from ratios;
