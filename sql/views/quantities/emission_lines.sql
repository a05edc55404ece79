-- One row per spectrum, method and emission line: its flux or upper limit, luminosity, widths and velocity.
create or replace view emission_lines as
with inputs as (from measurement_inputs)

from emission_lines_of('inputs');
