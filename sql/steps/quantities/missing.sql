-- The spectra to measure, in stored order. Methods that leave a spectrum whole share one measurement.
select measure_key, spectrum_id, min(method) as method, has_components
from measurement_inputs
anti join measured_hosts using (measure_key)
join (select spectrum_id, first_pixel_id from spectra) using (spectrum_id)
where
    measure_key is not null
    and method in (select unnest($methods::varchar[]))
    and ($spectrum_ids::varchar[] is null or spectrum_id in (select unnest($spectrum_ids::varchar[])))
group by measure_key, spectrum_id, has_components, first_pixel_id
order by first_pixel_id, method
