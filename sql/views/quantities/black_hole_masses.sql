-- One row per spectrum, method and broad line: the single-epoch mass. Its error leaves out the calibration's.
create or replace view black_hole_masses as
with inputs as (from measurement_inputs),

lines as (from emission_lines_of('inputs')),

continua as (from agn_continua_of('inputs'))

from black_hole_masses_of('inputs', 'lines', 'continua');
