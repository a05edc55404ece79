-- One row per spectrum, with the redshift, extinction and morphology that now apply to it.
create or replace view spectrum_inputs as
with imaged as (
    select
        spectrum_id,
        arg_min(morphology, origin) filter (morphology is not null) as morphology,
        arg_min(mw_ebv, origin) filter (mw_ebv is not null) as mw_ebv,
        arg_min(mw_ebv_origin, origin) filter (mw_ebv is not null) as mw_ebv_origin
    from spectrum_imaging
    group by spectrum_id
),

sources_of_values as (
    select
        spectra.*,
        imaged.morphology,
        coalesce(of_spectrum.z, of_target.z) as user_z,
        coalesce(of_spectrum.mw_ebv, of_target.mw_ebv) as user_ebv,
        case when spectra.mw_ebv_origin in ('sfd_coarse', 'unknown') then imaged.mw_ebv end as imaging_ebv,
        imaged.mw_ebv_origin as imaging_ebv_origin
    from spectra
    left join imaged on spectra.spectrum_id = imaged.spectrum_id
    left join spectrum_overrides as of_spectrum on spectra.spectrum_id = of_spectrum.name
    left join spectrum_overrides as of_target on spectra.target_id = of_target.name
)

select
    * exclude (z, z_origin, mw_ebv, mw_ebv_origin, user_z, user_ebv, imaging_ebv, imaging_ebv_origin),
    coalesce(user_z, z) as z, -- Redshift: the user's, or else the file's
    case when user_z is null then z_origin else 'user' end as z_origin,
    coalesce(user_ebv, imaging_ebv, mw_ebv) as mw_ebv, -- Galactic E(B-V); if it is NULL, none is removed [mag]
    case
        when user_ebv is not null then 'user'
        when imaging_ebv is not null then imaging_ebv_origin
        else mw_ebv_origin
    end as mw_ebv_origin
from sources_of_values;
