-- What is needed to measure some spectra, in stored order. Methods that leave a spectrum whole share one key.
select
    measure_key,
    spectrum_id,
    method,
    data_checksum,
    z,
    ebv,
    decomposition_status,
    host_fraction,
    host_fraction_err,
    case when has_components then fit_key end as fit_key,
    decomposition_run_id as run_id
from measurement_inputs
where
    measure_key is not null
    and not ($only_missing and measurement_inputs.run_id is not null)
    and method in (select unnest($methods::varchar[]))
    and ($spectrum_ids::varchar[] is null or spectrum_id in (select unnest($spectrum_ids::varchar[])))
qualify row_number() over (partition by measure_key order by method) = 1
order by first_pixel_id, method
