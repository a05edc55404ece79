-- An aggregate: the percentage of flags that are true, its standard error, and how many are known.
create or replace macro percentage(flag) as
(100 * avg(flag::int), 100 * stddev_samp(flag::int) / sqrt(count(flag)), count(flag));
