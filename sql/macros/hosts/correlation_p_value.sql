-- The two-sided chance of so strong a correlation among n unrelated pairs, by Student's t.
-- That is the integral of cos ** (n - 3) from asin |r| up, taken by Simpson's rule until it has died away.
create or replace macro correlation_p_value(r, n) as
list_transform(
    [asin(least(abs(r), 1))],
    lambda low: list_transform(
        [least(pi() / 2 - low, 7 / sqrt(n), 24 / (n * tan(low) + 1e-9)) / 200],
        lambda stride: least(1, 2 * exp(lgamma((n - 1) / 2) - lgamma(n / 2 - 1)) / sqrt(pi()) * stride / 3 * list_sum(
            [case when k in (0, 200) then 1 else 2 + 2 * (k % 2) end * cos(low + k * stride) ** (n - 3) for k in range(201)]
        ))
    )[1]
)[1];
