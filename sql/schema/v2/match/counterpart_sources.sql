-- One row per source whose counterpart was looked for, even if it has no candidate.
create table counterpart_sources (
    left_catalog varchar not null, -- Name of the catalogue whose sources were looked up
    left_id varchar not null using compression uncompressed, -- The source's id there
    p_any double not null, -- Probability that the source has a counterpart among its candidates
    p_best double, -- The p_i of its likeliest counterpart; NULL without a candidate
    density_per_deg2 double not null, -- Unrelated objects around sources in such surroundings [deg-2]
    completeness double not null -- Share of the sources in such surroundings that have a counterpart
);
