-- A value that an ingest gives a spectrum replaces what an earlier table said of it.
with ingested as (
    select unnest([spectrum_id, target_id]) as name, z_origin from spectra where run_id = $run_id
)

update spectrum_overrides
set
    z = case when $gives_z and name in (select name from ingested where z_origin = 'user') then null else z end,
    mw_ebv = case when $gives_ebv then null else mw_ebv end
where name in (select name from ingested);
