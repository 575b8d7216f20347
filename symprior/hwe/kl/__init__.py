"""The exact KL-projection prior in double precision, for any counts.

Its Bayes factor is that of a reference Beta prior, which generated code gives without
cancellation, times the posterior mean of the ratio of the two priors. `projection` finds that
mean by `quadrature`, and `patches` interpolates it wherever many markers are alike.
"""
