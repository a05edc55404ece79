-- One row per broad-line AGN and method with a reliably detected host: S/N > 10 and F_H > 0.1 (section 4.1).
create or replace view detected_hosts as
from decompositions
semi join (select spectrum_id, method from spectrum_classes where is_broad_line_agn and not is_suspect) using (spectrum_id, method)
where snr_i > 10 and host_fraction > 0.1;
