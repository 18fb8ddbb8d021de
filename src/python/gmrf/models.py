"""Families of precisions with named parameters, and priors for those parameters."""

from gmrf._core import (
    autoregressive,
    beta_prior,
    bym2,
    car,
    half_normal_prior,
    icar,
    icar_scale_factors,
    independent,
    kronecker,
    leroux,
    linear,
    log_normal_prior,
    random_walk,
    sar,
    scaled_icar,
    seasonal,
)

__all__ = [
    "autoregressive",
    "beta_prior",
    "bym2",
    "car",
    "half_normal_prior",
    "icar",
    "icar_scale_factors",
    "independent",
    "kronecker",
    "leroux",
    "linear",
    "log_normal_prior",
    "random_walk",
    "sar",
    "scaled_icar",
    "seasonal",
]
