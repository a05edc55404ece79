-- One row per spectrum: the cuts of Vanden Berk et al. 2006 (section 2.2) that come before the fit,
-- and those of the robust method.
create or replace view spectrum_selection as
with overlapping as (
    select
        *,
        greatest(start_aa, 3500 * (1 + z)) as blue_aa,
        least(stop_aa, 7000 * (1 + z)) as red_aa
    from spectrum_inputs
),

measured as (
    select
        * exclude (blue_aa, red_aa),
        case when z is not null then 1 - good_share(good_ranges_aa, 4160 * (1 + z), 4210 * (1 + z)) end
            as bad_share_window, -- Share of rest 4160-4210 Angstrom that is in bad pixels or not observed
        case when z is not null then 1 - good_share(good_ranges_aa, blue_aa, red_aa) end
            as bad_share_overlap, -- Share of bad pixels where the spectrum overlaps rest 3500-7000 Angstrom
        greatest(red_aa - blue_aa, 0) / (1 + z) / 3500 as coverage -- Share of rest 3500-7000 Angstrom within the spectrum
    from overlapping
)

select
    *,
    case
        when len(good_ranges_aa) = 0 then 'no_good_pixels'
        when z is null then 'no_redshift'
        when pipeline_class = 'STAR' and z_origin = 'file' then 'star'
        when z < 0.001 then 'redshift_too_low'
        when z >= 0.752 then 'redshift_too_high'
        when bad_share_window > 0.5 then 'bad_window'
        when bad_share_overlap > 0.5 then 'bad_overlap'
        when coverage < 0.4 then 'short_coverage'
    end as excluded_as, -- The first of the paper's cuts that the spectrum fails; NULL if it is to be fitted
    case
        when excluded_as not in ('redshift_too_high', 'bad_window', 'short_coverage') then excluded_as
        when z >= 0.752 and stop_aa < 4000 * (1 + z) then 'redshift_too_high'
        when bad_share_window > 0.5 and good_share(good_ranges_aa, 3900 * (1 + z), 4000 * (1 + z)) < 0.5 then 'bad_window'
        when bad_share_overlap > 0.5 then 'bad_overlap'
        when coverage < 0.14 then 'short_coverage'
    end as robust_excluded_as -- The same for the robust method, which needs the window or the 4000 Angstrom break
from measured;
