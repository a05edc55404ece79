-- One row per catalogue and count or plain mean in marshall_published.
create or replace view marshall_counts as
with sources_described as (
    select
        catalog,
        settings_run_id,
        family,
        z,
        n_bands,
        reliable,
        reliable and family in ('agn_galaxy', 'agn_galaxy_lines') as is_composite,
        reliable and family = 'galaxy' as is_galaxy,
        reliable and family = 'agn_galaxy_lines' as has_free_lines,
        emline_type_p50,
        is_agn_close_call,
        cmodel_mag - psf_mag as extendedness,
        case when photon_index_is_measured then photon_index end as measured_index,
        case when obscuration in ('obscured', 'unobscured') then obscuration = 'obscured' end as is_obscured,
        lines_agree
    from with_xrays(sed_results)
    inner join aic_margins using (catalog, source_id, family, settings_run_id)
    left join (select * from photometry where band = 'hsc_g') using (catalog, source_id)
    left join (
        select catalog, source_id, bool_and(agrees) as lines_agree from line_comparisons group by all
    ) using (catalog, source_id)
),

-- Each source's term in each quantity, or NULL if it does not count.
terms as (
    select
        catalog,
        settings_run_id,
        unnest([
            ('Sources fitted', 1, true),
            ('Galaxy and composite AICs within 1', is_agn_close_call::int, true),
            ('Reliable composite fits', case when reliable then is_composite::int end, true),
            ('Prefer agn_galaxy [%]', 100 * (family = 'agn_galaxy')::int, false),
            ('Prefer agn_galaxy_lines [%]', 100 * (family = 'agn_galaxy_lines')::int, false),
            ('Prefer galaxy [%]', 100 * (family = 'galaxy')::int, false),
            ('Prefer agn [%]', 100 * (family = 'agn')::int, false),
            ('Pass the chi2 cut, of those with eight bands [%]', case when n_bands >= 8 then 100 * reliable::int end, false),
            ('Composites that prefer free lines [%]', case when is_composite then 100 * has_free_lines::int end, false),
            ('Composites that are obscured [%]', case when is_composite then 100 * is_obscured::int end, false),
            ('Mean z: galaxy', case when is_galaxy then z end, false),
            ('Mean z: composite', case when is_composite then z end, false),
            ('Mean z: average_lines', case when is_composite and not has_free_lines then z end, false),
            ('Mean z: free lines', case when has_free_lines then z end, false),
            ('Mean g cmodel - PSF: galaxy', case when is_galaxy then extendedness end, false),
            ('Mean g cmodel - PSF: composite', case when is_composite then extendedness end, false),
            ('Free lines that are strong [%]', case when has_free_lines then 100 * (emline_type_p50 >= 0)::int end, false),
            ('Free lines that agree with the spectrum [%]', case when has_free_lines then 100 * lines_agree::int end, false),
            ('Mean photon index', case when is_composite then measured_index end, false)
        ]::struct(quantity varchar, term double, is_sum boolean)[], recursive := true)
    from sources_described
)

select
    catalog,
    settings_run_id,
    quantity, -- What is measured
    case when is_sum then sum(term) else avg(term) end as value, -- This warehouse's value
    case when is_sum then null else stddev_samp(term) / sqrt(count(term)) end as value_err, -- Its error
    count(term) as n -- The number of objects behind it
from terms
group by catalog, settings_run_id, quantity, is_sum;
