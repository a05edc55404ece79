-- One row per candidate counterpart of a source, with the probability that it is the right one. Candidates
-- with p_i below one in a million are left out.
create table counterparts (
    left_catalog varchar not null, -- Name of the catalogue whose sources were looked up
    left_id varchar not null using compression uncompressed, -- The source's id there
    right_catalog varchar not null, -- Name of the candidate's catalogue
    right_id varchar not null using compression uncompressed, -- The candidate's id there
    separation_arcsec double not null, -- Angle between the two [arcsec]
    p_any double not null, -- Probability that the source has a counterpart among its candidates
    p_i double not null, -- Probability that this candidate is the counterpart, if there is one
    is_best boolean not null -- Whether this is the likeliest counterpart; at most one in each catalogue is
);
