-- One row per spectrum and method: the host's 4000 Angstrom break and stellar velocity dispersion.
create or replace view host_quantities as
with inputs as (from measurement_inputs)

from host_quantities_of('inputs');
