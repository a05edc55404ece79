-- One row per source of the parent catalogue that is not in the sample, and why.
create or replace view sample_drops as
select
    source_id,
    failed_cuts[1] as dropped_by, -- The first cut that the source fails
    case dropped_by
        when 'counterpart' then case when ra is null then 'no counterpart' else 'unreliable counterpart' end
        when 'redshift' then 'no spectroscopic redshift'
        when 'min_z' then format('z = {:.4f}', z)
        when 'blend' then coalesce(format('a neighbour at {:.2f} arcsec', neighbour_arcsec), 'no position')
        when 'bands' then format('{} usable bands', n_bands)
        when 'quasar' then 'not in the quasar catalogue'
    end as reason, -- What the source has, or lacks, that fails this cut
    failed_cuts
from sample_candidates
where len(failed_cuts) > 0;
