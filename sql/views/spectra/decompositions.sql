-- One row per spectrum and method: the result of the latest run to ask for it, if its data are unchanged.
-- A fit on other eigenspectra than the method's latest run has its angles only in run_decompositions.
create or replace view decompositions as
with latest as (
    select spectrum_id, method, max(run_id) as run_id
    from decomposition_requests
    group by spectrum_id, method
),

-- Angles on different eigenspectra are not comparable, so only those of each method's latest set are shown.
bases as (
    select
        run_id,
        method,
        template_checksums::varchar is not distinct from arg_max(template_checksums::varchar, run_id) over (partition by method)
            as is_latest_basis
    from (select distinct run_id, method from latest)
    inner join runs using (run_id)
),

methods as (
    select unnest(['robust', 'paper']) as method
),

given as (
    select spectrum_selection.* replace (case when method = 'robust' then robust_excluded_as else excluded_as end as excluded_as), method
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
    fitted.* exclude (run_id, spectrum_id, method, status, data_checksum, z, mw_ebv, fit_key) replace (
        case when is_latest_basis then phi_host end as phi_host,
        case when is_latest_basis then phi_host_err end as phi_host_err,
        case when is_latest_basis then theta_host end as theta_host,
        case when is_latest_basis then theta_host_err end as theta_host_err,
        case when is_latest_basis then phi_agn end as phi_agn,
        case when is_latest_basis then phi_agn_err end as phi_agn_err,
        case when is_latest_basis then theta_agn end as theta_agn,
        case when is_latest_basis then theta_agn_err end as theta_agn_err
    ),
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
left join bases on latest.run_id = bases.run_id and latest.method = bases.method
left join run_decompositions as fitted
    on latest.run_id = fitted.run_id
    and given.spectrum_id = fitted.spectrum_id
    and given.method = fitted.method
    and given.data_checksum = fitted.data_checksum
    and given.z is not distinct from fitted.z
    and given.mw_ebv is not distinct from fitted.mw_ebv
    and (given.excluded_as is null) = (fitted.fit_key is not null);
