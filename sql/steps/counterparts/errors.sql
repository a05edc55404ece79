-- A catalogue's sources with a position, those of them without a usable error, and the mean error.
select
    count(*) as n_sources,
    count(*) filter (not coalesce(pos_err > 0 and isfinite(pos_err), false)) as n_unusable,
    avg(pos_err) as mean_error_arcsec
from sources
where catalog = $catalog and ra is not null;
