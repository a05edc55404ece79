-- The populations that a hierarchical model is fitted to, unless the user gives others.
select catalog, source_id, unnest(['all', case when obscuration like '%obscured' then obscuration end]) as population
from sed_xrays
