-- An object is a galaxy or star as the catalogues list it: one candidate, or one each from several catalogues.
-- The bits of `pattern` say from which, and `existence` is the probability that these, and only these, are one.
create temporary table objects as
select source_no, [rowid] as members, 1::bigint as pattern, x, y, variance, 1::double as existence
from nearby
where catalog_no = 0 and right_id is not null;
