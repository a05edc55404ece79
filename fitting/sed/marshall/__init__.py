"""The model of Marshall et al. 2022, with a sampler made for its three amplitudes."""
