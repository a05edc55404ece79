"""The parts of an SED model, one a file. `base` says what each must provide."""
