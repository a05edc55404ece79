-- hhmmss.ss+ddmmss.s, truncated as the IAU asks. The 1e-6 keeps rounding error from losing the last digit.
create or replace macro coordinate_name(ra, "dec") as
printf(
    '%02d%02d%05.2f%s%02d%02d%04.1f',
    floor(ra * 24000 + 1e-6)::bigint // 360000 % 24,
    floor(ra * 24000 + 1e-6)::bigint // 6000 % 60,
    floor(ra * 24000 + 1e-6) % 6000 / 100,
    case when "dec" < 0 then '-' else '+' end,
    floor(abs("dec") * 36000 + 1e-6)::bigint // 36000,
    floor(abs("dec") * 36000 + 1e-6)::bigint // 600 % 60,
    floor(abs("dec") * 36000 + 1e-6) % 600 / 10
);
