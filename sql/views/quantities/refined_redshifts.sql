-- One row per spectrum and method: the redshift of its stars or, failing those, of its most trustworthy line.
create or replace view refined_redshifts as
with inputs as (from measurement_inputs)

from refined_redshifts_of('inputs');
