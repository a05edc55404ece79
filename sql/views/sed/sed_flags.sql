-- One row per flag that an SED fit can have.
create or replace view sed_flags as
select
    flag, -- As it appears in sed_results.flags
    spoils_fit, -- Whether a fit with this flag is not reliable
    meaning -- What it says
from (
    values
    ('not_converged', true, 'The sampler stopped with too few effective draws.'),
    ('poor_fit', true, 'The model does not explain the photometry.'),
    ('few_bands', true, 'Under six bands carry information, or under three are detected. The model of Marshall et al. needs eight.'),
    ('implausible_mass', true, 'The host is heavier or lighter than any known galaxy. Check the redshift and the units.'),
    ('several_modes', true, 'The mass, the AGN''s luminosity or the redshift has separate solutions. Use the draws.'),
    ('buried_nucleus', true, 'The AGN is so deeply buried that a compact starburst could look the same. Its luminosity and the SFR are in doubt.'),
    ('discrepant_band', false, 'One band misses the model by over five sigma, and counts for little in the fit.'),
    ('agn_mostly_prior', false, 'The data say little about the AGN, so its probability and limit lean on the prior.'),
    ('sfr_mostly_prior', false, 'The data say little about the star formation, so its rate leans on the prior.'),
    ('hidden_disc', false, 'The disc is obscured, so L3000 and L_bol are inferred from the torus through a prior.'),
    ('uncertain_distance', false, 'The source is so near that its redshift gives a poor distance. Give distance_mpc.')
) as flags (flag, spoils_fit, meaning);
