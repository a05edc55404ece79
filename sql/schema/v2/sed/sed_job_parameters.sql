-- One row per fit and parameter of the panchromatic model, whichever components it had.
create table sed_job_parameters (
    job_id integer not null, -- The fit of one source's data with one set of settings and templates
    parameter varchar not null, -- Name of the parameter
    p16 double, -- Its 16th percentile
    p50 double, -- Its median
    p84 double, -- Its 84th percentile
    best double, -- Its value in the draw that stands for the fit
    draws float[] -- Its values in the first draws of sed_samples, up to 250
);
