-- Join one more catalogue's candidates to the objects, by the Bayes factor of Budavári & Szalay 2008.
-- Unrelated galaxies are in several catalogues too, so agreement among those says nothing about the source.
create or replace temporary table objects as
with known as materialized (
    select rowid as object_no, * from objects
),

added as materialized (
    select rowid as candidate_no, source_no, x, y, variance
    from nearby
    where catalog_no = $catalog_no and right_id is not null
),

links as materialized (
    select
        object_no,
        candidate_no,
        known.source_no,
        list_append(members, candidate_no) as members,
        pattern + (1::bigint << $catalog_no) as pattern,
        existence,
        known.variance + added.variance as summed,
        ((known.x - added.x) * (known.x - added.x) + (known.y - added.y) * (known.y - added.y)) / summed as chi2,
        (known.x * added.variance + added.x * known.variance) / summed as mean_x,
        (known.y * added.variance + added.y * known.variance) / summed as mean_y,
        known.variance * added.variance / summed as mean_variance
    from known
    inner join added on known.source_no = added.source_no
    where chi2 < 25
),

-- Chance pairs are spread evenly in chi2, and nearly all true ones lie in the lower half of its range.
census as (
    select *, least(greatest(n_excess, 0), 0.98 * least(n_known, n_added)) as n_linked
    from (select coalesce(sum(existence * sign(12.5 - chi2)), 0) as n_excess from links)
    cross join (select coalesce(sum(existence), 0) as n_known from known)
    cross join (select count(*) as n_added, count(distinct source_no) * pi() * $radius_arcsec ** 2 as area from added)
),

odds as (
    select
        links.*,
        exp(-chi2 / 2) / (2 * pi() * summed)
        * area * (n_linked + 1) / ((n_known - n_linked + 1) * (n_added - n_linked + 1)) as ratio
    from links
    cross join census
),

-- A link competes with no link, with the object's other links, and with the candidate's.
linked as materialized (
    select
        * replace (
            existence * ratio / (
                1 + sum(ratio) over (partition by object_no) - ratio
                + sum(existence * ratio) over (partition by candidate_no)
            ) as existence
        )
    from odds
),

unlinked as (
    select source_no, members, pattern, x, y, variance, existence - coalesce(taken, 0) as existence
    from known
    left join (select object_no, sum(existence) as taken from linked group by all) using (object_no)
    union all
    select source_no, [candidate_no], 1::bigint << $catalog_no, x, y, variance, 1 - coalesce(taken, 0)
    from added
    left join (select candidate_no, sum(existence) as taken from linked group by all) using (candidate_no)
)

-- The parts of a nearly certain link are dropped, or the priors could learn to prefer a part to the whole.
select source_no, members, pattern, mean_x as x, mean_y as y, mean_variance as variance, existence
from linked
where existence > 1e-3
union all
select * from unlinked
where existence > 0.1;
