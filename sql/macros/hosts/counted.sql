-- An aggregate: how many flags are true, no error, and how many are known.
create or replace macro counted(flag) as (sum(flag::int), null, count(flag));
