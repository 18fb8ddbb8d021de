"""Families of precisions with named parameters, and priors for those parameters."""

from gmrf._core import autoregressive, beta_prior, half_normal_prior, independent, kronecker, linear, log_normal_prior, random_walk, seasonal

__all__ = ['autoregressive', 'beta_prior', 'half_normal_prior', 'independent', 'kronecker', 'linear', 'log_normal_prior', 'random_walk', 'seasonal']
