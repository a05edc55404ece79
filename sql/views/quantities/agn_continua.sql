-- One row per spectrum, method and wavelength: the continuum's luminosity at rest 1350, 3000 and 5100 Angstrom.
create or replace view agn_continua as
with inputs as (from measurement_inputs)

from agn_continua_of('inputs');
