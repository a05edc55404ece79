-- One row per bin of a magnitude or colour whose prior was learned in the search for counterparts.
create table counterpart_priors (
    left_catalog varchar not null, -- Name of the catalogue whose sources were looked up
    right_catalog varchar not null, -- Name of the catalogue that has the magnitude
    magnitude varchar not null, -- Name of its column or band, or of the two that make a colour
    bin_low double, -- Lowest value in the bin; NULL for the bin of missing values
    bin_high double, -- Where the next bin starts, or the highest value
    counterpart_share double not null, -- Share of the counterparts in that catalogue that fall in the bin
    field_share double not null -- Share of its unrelated objects that fall in the bin
);
