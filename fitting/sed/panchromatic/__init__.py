"""The default model: a host and an AGN, from the far ultraviolet to the submillimetre."""
