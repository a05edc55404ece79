-- The sources that the priors are learned from: all, or a fixed number of each class.
create temporary table trainers as
select *, row_number() over (order by source_no) - 1 as place
from (
    from surroundings
    qualify row_number() over (partition by class order by hash(source_no)) <= $per_class
);

-- Their objects: all that could be the counterpart, and enough of the others to describe the field.
create temporary table trained_objects as
select
    objects.rowid as object_no,
    place,
    members,
    pattern,
    existence,
    sqrt(x * x + y * y) as separation,
    objects.variance + trainers.variance as summed,
    (x * x + y * y) / summed as chi2
from objects
inner join trainers using (source_no)
where chi2 < $max_chi2 or separation < $outer_arcsec
order by object_no;
