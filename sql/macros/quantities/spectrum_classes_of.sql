-- The rows of the view spectrum_classes. `inputs` names measurement_inputs, or a query of it.
create or replace macro spectrum_classes_of(inputs) as table
with judged as (
    select
        *,
        -- SDSS's bit 16, MANY_OUTLIERS, is common in bright AGN with a secure redshift.
        z_warning & ~(case when survey = 'sdss' then 16 else 0 end) <> 0 and z_origin = 'file' as has_z_warning
    from query_table(inputs)
    inner join (select spectrum_id, survey, z_warning, z_origin, pipeline_class, is_flux_calibrated from spectrum_inputs) using (spectrum_id)
    left join measured_classes using (measure_key)
)

select
    spectrum_id,
    method,
    case
        when judged.spectral_class <> 'unknown' then judged.spectral_class
        -- Without a BPT class, only [O III] that is both strong and wide tells of an AGN. An unknown resolution may be low.
        when without_instrument(strong_oiii_km_s, 2.35482 * coalesce(instrument_sigma_km_s, 230)) > 400 then 'type2'
        else 'unknown'
    end as spectral_class, -- type1, type2, liner, composite, star_forming, passive or unknown
    list_filter([
        case when status <> 'ok' then 'not_measured' end,
        case when status = 'ok' and version is null then 'outdated' end,
        case when status = 'star' then 'star' end,
        case when has_z_warning then 'z_warning' end,
        case when not is_flux_calibrated then 'uncalibrated' end,
        case when better_z is not null then 'wrong_redshift' end,
        case when fiber_log_mass_host > 12.5 and better_z is null then 'implausible_mass' end,
        case when status = 'ok' and version is not null and not has_features then 'no_features' end,
        case when is_broad_line_unsure then 'line_on_limit' end,
        broad_line_doubt
    ], lambda flag: flag is not null) as flags, -- Reasons for doubt, which spectrum_flags explains
    len(flags) = 0 as reliable, -- Whether there is no reason for doubt
    not list_has_all(['not_measured', 'outdated'], flags) as is_suspect, -- Whether it has a flag that running measure would not remove
    case
        when status = 'ok' then judged.spectral_class = 'type1'
        else pipeline_class is distinct from 'GALAXY'
    end as is_broad_line_agn, -- Whether it is of type 1 or, until it is measured, not classed as a galaxy by its survey
    better_z
from judged;
