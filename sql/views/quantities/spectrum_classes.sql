-- One row per spectrum and method: its class, and whether its results can be trusted.
create or replace view spectrum_classes as
with inputs as (from measurement_inputs)

from spectrum_classes_of('inputs');
