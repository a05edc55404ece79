-- One row per spectrum and method: its result in the method's shown set, if its data are unchanged.
create or replace view decompositions as
with latest as (
    select spectrum_id, method, max(run_id) as run_id
    from decomposition_requests
    semi join (select run_id, subject as method from current_runs) using (run_id, method)
    group by spectrum_id, method
),

methods as (
    select unnest(['robust', 'paper']) as method
),

given as (
    select
        spectrum_selection.* replace (case when method = 'robust' then robust_excluded_as else excluded_as end as excluded_as),
        method
    from spectrum_selection
    cross join methods
)

select
    given.spectrum_id,
    given.plate,
    given.mjd,
    given.fiber,
    given.method,
    coalesce(
        given.excluded_as,
        case when fitted.fit_key is not null then fitted.status end,
        case when latest.run_id is null then 'not_fitted' else 'stale' end
    ) as status, -- ok, or why there is no host fraction
    given.z,
    given.snr_i,
    fitted.* exclude (run_id, spectrum_id, method, status, data_checksum, z, mw_ebv, fit_key),
    given.ra,
    given.dec,
    given.pipeline_class,
    given.morphology,
    given.mw_ebv,
    given.mw_ebv_origin,
    fitted.run_id,
    fitted.fit_key
from given
left join latest on given.spectrum_id = latest.spectrum_id and given.method = latest.method
left join run_decompositions as fitted
    on latest.run_id = fitted.run_id
    and given.spectrum_id = fitted.spectrum_id
    and given.method = fitted.method
    and given.data_checksum = fitted.data_checksum
    and given.z is not distinct from fitted.z
    and given.mw_ebv is not distinct from fitted.mw_ebv
    and (given.excluded_as is null) = (fitted.fit_key is not null);
