-- One row per run of `fit sed`: its model, and the model's constants that views need.
create table sed_run_models (
    run_id integer not null, -- The run
    model varchar not null, -- panchromatic, or marshall for the model of Marshall et al. 2022
    used_xrays boolean not null, -- Whether X-ray fluxes constrained the AGN
    log_bolometric_correction double not null, -- log10 of L_bol over L3000 [dex]
    log_ratio_2500 double not null, -- log10 of the mean disc's lambda L_lambda at 2500 A over L3000 [dex]
    log_ratio_5100 double not null, -- The same at 5100 A [dex]
    log_dust_ratio double not null -- log10 of the mean hot dust's lambda L_lambda at 2.3 um over that at 3 um [dex]
);

-- One row per run and parameter of its panchromatic model.
create table sed_run_parameters (
    run_id integer not null, -- The run
    parameter varchar not null, -- Name of the parameter
    component varchar not null, -- The part of the model that it belongs to
    unit varchar, -- Its unit
    meaning varchar not null, -- What it is
    prior varchar not null -- Its prior, where N(mean, deviation) is a Gaussian
);

-- Format 1 had only Marshall et al.'s model, with these constants.
insert into sed_run_models
select
    run_id,
    'marshall',
    false,
    log10(5.15),
    -0.651 * log10(2500 / 3000),
    -0.651 * log10(3880 / 3000) - 1.593 * log10(5100 / 3880),
    log10(pow(3 / 2.3, 4) * (exp(14387.76877 / (1236 * 3.0)) - 1) / (exp(14387.76877 / (1236 * 2.3)) - 1))
from runs
where command = 'fit sed';
