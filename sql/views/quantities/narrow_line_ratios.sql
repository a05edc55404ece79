-- One row per spectrum and method: the narrow lines' ratios, the BPT class and the Balmer decrement.
create or replace view narrow_line_ratios as
select
    spectrum_id,
    method,
    measured_ratios.* exclude (measure_key)
from measurement_inputs
left join measured_ratios using (measure_key);
