-- One row per source, spectrum and line: its strength there, beside the photometry's prediction.
create or replace view line_comparisons as
select
    catalog,
    source_id,
    sed_job_lines.* exclude (job_id, spectrum_hash),
    abs(measured_ew_aa - predicted_ew_p50_aa) <= 2 * sqrt(
        measured_ew_err_aa ** 2
        + (case when measured_ew_aa > predicted_ew_p50_aa then predicted_ew_p84_aa else predicted_ew_p16_aa end - predicted_ew_p50_aa) ** 2
        + (0.2 * predicted_ew_p50_aa) ** 2
    ) as agrees -- Whether they are within two sigma on the measurement's side, with 20% of the prediction added for variability
from sed_job_lines
inner join sed_spectra using (job_id, spectrum_id, spectrum_hash);
