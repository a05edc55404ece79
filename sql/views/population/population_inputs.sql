-- One row per catalogue and set of settings that has current SED fits, and one named (spectra) for their measurements.
create or replace view population_inputs as
select
    catalog,
    settings_run_id,
    concat_ws('|', max(catalogs.run_id), count(*), sum(job_id)) as inputs_key -- Changes when the catalogue or these fits do
from sed_results
inner join catalogs using (catalog)
where family is not null
group by catalog, settings_run_id
union all
select
    '(spectra)',
    min(run_id),
    concat_ws(
        '|', bit_xor(measure_key), (select max(run_id) from spectrum_imaging), (select max(run_id) from plate_stars),
        (select bit_xor(md5_number_lower(concat_ws('|', spectrum_id, z_warning, ra, "dec"))) from spectra)
    )
from measurement_inputs
where method = 'robust' and status = 'ok'
having count(*) > 0;
