-- One row per catalogue that was searched for the counterparts of another.
create table counterpart_catalogs (
    left_catalog varchar not null, -- Name of the catalogue whose sources were looked up
    right_catalog varchar not null, -- Name of the catalogue that was searched
    run_id integer not null, -- The run that searched it
    priority integer not null, -- Its place in the command; 1 is the first
    radius_arcsec double not null, -- Largest separation of a candidate [arcsec]
    error_arcsec double, -- The position error given for all its objects; NULL if each has its own [arcsec]
    error_scale double not null, -- Factor on the stated errors that fits the counterparts' offsets; 1 if not fitted
    area_deg2 double -- The area given, or else its size over its mean density around the sources [deg2]
);
