-- One row per flag that a spectrum can have, with its meaning.
create or replace view spectrum_flags as
select
    flag, -- A value in the column flags of spectrum_quantities
    meaning -- Why it is a reason for doubt
from (
    values
    ('not_measured', 'The spectrum has no measurements. Its status says why.'),
    ('outdated', 'agndb 0.1.0 made the measurements. Run agndb measure again.'),
    ('star', 'The survey classes it as a star.'),
    ('z_warning', 'The survey doubts its redshift. Giving a redshift of your own removes this flag.'),
    ('uncalibrated', 'The spectrum is in counts or has no known unit, so its shape may be wrong.'),
    ('wrong_redshift', 'A far different redshift, better_z, fits the spectrum much better.'),
    ('implausible_mass', 'The host is heavier than any known galaxy. Check the flux unit and the redshift.'),
    ('no_features', 'No line of gas or stars is detected, so nothing confirms the redshift.'),
    ('line_on_limit', 'There may be a broad line, but its fit ended on a limit of width or velocity.'),
    ('absorbed_line', 'Absorption hides over 30% of the broad line that gives the mass.'),
    ('poor_fit', 'The fit of the broad line that gives the mass has a reduced chi-squared above 10.')
) as listed (flag, meaning);
