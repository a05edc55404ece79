"""Reading stored spectra, their decompositions and their measurements back."""
