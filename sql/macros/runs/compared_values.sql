-- The main results of the runs on one side of a comparison, one row per object and quantity. A source's are
-- those of its preferred family, and a spectrum's quantities begin with the method.
create or replace macro compared_values(first_label, second_label, wanted_side) as table
with wanted as (
    select run_id, subject, scope from compared_runs(first_label, second_label) where side = wanted_side
),

latest as (
    from sed_run_fits
    inner join wanted using (run_id)
    qualify run_id = max(run_id) over (partition by catalog, source_id)
),

preferred as (
    select
        scope, source_id, family, status, chi2, log_evidence, log_mass_p50, log_sfr_p50, log_age_p50, agn_probability, log_l6um_p50, log_l3000_p50, ebv_p50,
        log_l_dust_p50, agn_fraction_5100_p50, z_p50
    from latest
    qualify family = arg_min(family, family_rank(family, n_bands, n_parameters, aic)) over (partition by job_id)
),

decomposed as (
    select scope, spectrum_id, method, status, chi2, host_fraction, fiber_abs_r_host, fiber_abs_r_agn
    from run_decompositions
    inner join (select run_id, subject as method, scope from wanted) using (run_id, method)
    where fit_key is not null and status != 'not_fitted'
    qualify run_id = max(run_id) over (partition by method, spectrum_id)
)

select scope, source_id as object_id, quantity, value
from preferred
unpivot (value for quantity in (
    log_mass_p50, log_sfr_p50, log_age_p50, agn_probability, log_l6um_p50, log_l3000_p50, ebv_p50, log_l_dust_p50, agn_fraction_5100_p50, z_p50, chi2, log_evidence
))
union all by name
select scope, source_id as object_id, quantity, label from preferred unpivot (label for quantity in (family, status))
union all by name
select scope, spectrum_id as object_id, method || ' ' || quantity as quantity, value
from decomposed
unpivot (value for quantity in (host_fraction, fiber_abs_r_host, fiber_abs_r_agn, chi2))
union all by name
select scope, spectrum_id as object_id, method || ' status' as quantity, status as label from decomposed;
