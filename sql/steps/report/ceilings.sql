-- For the listed fits of the paper's model: 95th percentiles of what the data do not bound from below.
-- That is the mass where host_constrained is false, and the dust where it is not known to 1 dex. A disc can be
-- as uncertain for its reddening alone, so its draws must also come within 0.5 dex of the prior's floor.
-- A component that the preferred family lacks is bounded by the draws of agn_galaxy.
with unbounded as (
    select
        catalog,
        source_id,
        case when family = 'agn' then 'agn_galaxy' when not host_constrained then family end as host_family,
        case
            when family = 'galaxy' then 'agn_galaxy' when log_l3000_p84 - log_l3000_p16 >= 1 then family
        end as disc_family,
        case
            when family = 'galaxy' then 'agn_galaxy' when log_l_dust_p84 - log_l_dust_p16 >= 1 then family
        end as dust_family,
        family = 'galaxy' as lacks_agn,
        (runs.settings ->> '/priors/log_l3000/0')::double as disc_floor
    from listed
    inner join runs on runs.run_id = listed.settings_run_id
    where model = 'marshall' and coalesce(host_family, disc_family, dust_family) is not null
)

select
    catalog,
    source_id,
    quantile_cont(log_mass, 0.95) filter (where family = host_family) as log_mass_p95,
    quantile_cont(log_mass_formed, 0.95) filter (where family = host_family) as log_mass_formed_p95,
    case
        when bool_or(lacks_agn or family = disc_family and log_l3000 < disc_floor + 0.5)
            then quantile_cont(log_l3000, 0.95) filter (where family = disc_family)
    end as log_l3000_p95,
    log_l3000_p95 + any_value(log_l_bol - log_l3000) as log_l_bol_p95,
    quantile_cont(log_l_dust, 0.95) filter (where family = dust_family) as log_l_dust_p95
from sed_samples
inner join unbounded using (catalog, source_id)
where family in (host_family, disc_family, dust_family)
group by catalog, source_id;
