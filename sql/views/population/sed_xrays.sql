-- One row per source with a current SED fit: its X-ray spectrum, luminosities and obscuration.
create or replace view sed_xrays as
with fits as (
    select catalog, source_id, z, distance_mpc from sed_results
)

select * exclude (z, distance_mpc) from with_xrays(fits);
