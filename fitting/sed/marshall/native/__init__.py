"""The native engine: importance sampling that uses the model's linearity in its three amplitudes.

1. `cells` covers the priors of the five non-linear parameters with boxes, which are small wherever
   the posterior could be large. No mode has to be found by wandering into it.
2. `proposals` draws those parameters from the boxes, and `amplitudes` draws mass, L3000 and L3µm
   from a close match to their conditional posterior.
3. Each draw is weighted by the exact posterior over the exact proposal. The approximations above
   therefore cost only time, and the mean weight is the evidence.
"""
