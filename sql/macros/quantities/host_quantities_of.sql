-- The rows of the view host_quantities. `inputs` names measurement_inputs, or a query of it.
create or replace macro host_quantities_of(inputs) as table
with corrected as (
    select
        given.spectrum_id,
        given.method,
        given.status,
        measured_hosts.*,
        -- Most of the stars' signal is near the G band and Mg b.
        coalesce(sqrt((
            instrument_sigma_at(4300 * (1 + z), instrument_curve_km_s, start_aa, stop_aa) ** 2
            + instrument_sigma_at(5200 * (1 + z), instrument_curve_km_s, start_aa, stop_aa) ** 2
        ) / 2), instrument_sigma_km_s) as instrument_km_s,
        case when instrument_km_s is not null then without_instrument(observed_sigma_km_s, instrument_km_s) end as intrinsic
    from query_table(inputs) as given
    left join measured_hosts using (measure_key)
),

judged as (
    select
        * replace (
            case
                when better_z is not null then 'wrong_redshift'
                when sigma_status is distinct from 'ok' then coalesce(sigma_status, status)
                when instrument_km_s is null then 'unknown_resolution'
                when intrinsic >= instrument_km_s then 'ok'
                else 'unresolved'
            end as sigma_status,
            case when better_z is null then dn4000_status else 'wrong_redshift' end as dn4000_status,
            case when better_z is null then dn4000 end as dn4000,
            case when better_z is null then dn4000_err end as dn4000_err
        )
    from corrected
)

select
    spectrum_id,
    method,
    coalesce(dn4000_status, status) as dn4000_status,
    dn4000,
    dn4000_err,
    sigma_status,
    case when sigma_status = 'ok' then intrinsic end as sigma_km_s, -- Stellar velocity dispersion within the aperture [km/s]
    -- Other choices of stellar templates and range move a dispersion by about 3%.
    sqrt(observed_sigma_err_km_s ** 2 + (0.03 * observed_sigma_km_s) ** 2) * observed_sigma_km_s / sigma_km_s
        as sigma_err_km_s, -- One-sigma error of sigma_km_s, from the noise and the templates [km/s]
    observed_sigma_km_s,
    observed_sigma_err_km_s
from judged;
