"""Finding counterparts with probabilities. The steps are SQL, and only the priors are fitted in Python."""
