-- The rows of the view agn_continua. `inputs` names measurement_inputs, or a query of it.
create or replace macro agn_continua_of(inputs) as table
with wanted as (
    select unnest([1350, 3000, 5100]) as rest_aa -- Rest wavelength [Angstrom]
    union
    select rest_aa from measured_continua
),

located as (
    select
        spectrum_id,
        method,
        rest_aa,
        case
            when measured.status is distinct from 'ok' then coalesce(measured.status, nullif(given.status, 'ok'), 'not_measured')
            when better_z is not null then 'wrong_redshift'
            when spectral_class <> 'type1' then 'no_broad_line'
            when log_l_per_flux is null then 'no_flux_unit'
            else 'ok'
        end as status, -- ok, or why the AGN has no luminosity
        log_l_per_flux + log10(rest_aa * (1 + greatest(z, 0))) as to_log_l,
        measured.* exclude (measure_key, rest_aa, status) replace (
            case when spectral_class = 'type1' then agn_flux end as agn_flux,
            case when spectral_class = 'type1' then agn_flux_err end as agn_flux_err
        )
    from query_table(inputs) as given
    cross join wanted
    left join measured_continua as measured using (measure_key, rest_aa)
    left join measured_classes using (measure_key)
)

select
    * exclude (to_log_l),
    log10(agn_flux) + to_log_l as log_l, -- Lambda L_lambda of the AGN [log10(erg/s)]
    case when log_l is not null then log_error(agn_flux, agn_flux_err) end as log_l_err, -- One-sigma error of log_l [dex]
    log10(total_flux) + to_log_l as log_l_total, -- Lambda L_lambda of the AGN and the starlight in the spectrum [log10(erg/s)]
    case when log_l_total is not null then log_error(total_flux, total_flux_err) end
        as log_l_total_err, -- One-sigma error of log_l_total [dex]
    -- The corrections of Richards et al. 2006, as Shen et al. 2011 use them.
    log_l + log10(case rest_aa when 5100 then 9.26 when 3000 then 5.15 when 1350 then 3.81 end)
        as log_l_bol -- Bolometric luminosity of the AGN [log10(erg/s)]
from located;
