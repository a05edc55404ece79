-- What has been measured of some spectra, counted by method and status.
-- Counting through spectrum_quantities would hold every line of every spectrum in memory.
with inputs as (
    from measurement_inputs
    where
        method in (select unnest($methods::varchar[]))
        and ($spectrum_ids::varchar[] is null or spectrum_id in (select unnest($spectrum_ids::varchar[])))
),

continua as (
    select measure_key, rest_aa from measured_continua where status = 'ok'
),

weighed as (
    select measure_key
    from measured_lines
    inner join mass_calibrations using (line)
    where status = 'ok' and (rest_aa is null or (measure_key, rest_aa) in (select (measure_key, rest_aa) from continua))
),

judged as (
    select *, log_l_per_flux is not null and better_z is null as has_luminosities
    from inputs
    inner join host_quantities_of('inputs') using (spectrum_id, method)
    left join (select measure_key, better_z from measured_hosts) using (measure_key)
)

select
    method,
    status,
    count(*) as spectra,
    count(*) filter (has_luminosities and measure_key in (from weighed)) as masses,
    count(*) filter (has_luminosities and measure_key in (select measure_key from continua where rest_aa = 5100)) as l5100,
    count(*) filter (has_luminosities and measure_key in (select measure_key from continua where rest_aa = 3000)) as l3000,
    count(dn4000) as dn4000,
    count(sigma_km_s) as dispersions
from judged
group by method, status
order by method = 'paper', status <> 'ok', count(*) desc, status
