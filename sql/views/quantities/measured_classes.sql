-- One row per measurement of a spectrum: its class, from the lines and stars that it shows. spectrum_classes has the current ones.
create or replace view measured_classes as
with evidence as (
    select
        measure_key,
        bool_or(preference is not null and status = 'on_limit') as has_line_on_limit,
        bool_or(kind = 'narrow' and status = 'ok') as has_narrow_line,
        -- One clean broad line is enough for a mass.
        first(line_doubt(absorbed_share, chi2_reduced) order by line_doubt(absorbed_share, chi2_reduced) nulls first)
            filter (preference is not null and status = 'ok') as broad_line_doubt, -- absorbed_line or poor_fit, if no broad line is clean
        any_value(status) filter (line = 'halpha_narrow') as halpha_status,
        any_value(equivalent_width_aa) filter (line = 'halpha_narrow') as halpha_aa,
        any_value(observed_fwhm_km_s) filter (line = 'oiii') as oiii_km_s
    from measured_lines
    left join mass_calibrations using (line)
    group by measure_key
)

select
    measure_key,
    case
        when better_z is not null then 'unknown'
        when is_type_1 then 'type1'
        when version is null then 'unknown'
        -- Old stars alone can power lines this weak (Cid Fernandes et al. 2011).
        when stars_shift_km_s is not null and halpha_aa < 1 then 'passive'
        -- With so little nitrogen, extreme starbursts cross the curves too.
        when bpt_class = 'seyfert' and log_nii_halpha < -1.1 then 'unknown'
        when bpt_class = 'seyfert' then 'type2'
        when bpt_class is not null then bpt_class
        when log_nii_halpha < -0.4 and halpha_aa > 3 then 'star_forming'
        when stars_shift_km_s is null then 'unknown'
        when halpha_aa < 3 or halpha_status = 'not_detected' then 'passive'
        when not has_narrow_line and dn4000 > 1.5 then 'passive'
        else 'unknown'
    end as spectral_class, -- type1, type2, liner, composite, star_forming, passive or unknown
    is_type_1 or has_narrow_line or stars_shift_km_s is not null as has_features, -- Whether any line of gas or stars is detected
    has_line_on_limit and not is_type_1 as is_broad_line_unsure, -- Whether the only broad line is a fit that ended on a limit
    case when log_oiii_hbeta > 0.7 and better_z is null then oiii_km_s end
        as strong_oiii_km_s, -- The FWHM of [O III] with the instrument's, if the line is five times as strong as Hbeta [km/s]
    broad_line_doubt,
    better_z,
    version
from measured_hosts
inner join evidence using (measure_key)
left join measured_ratios using (measure_key);
