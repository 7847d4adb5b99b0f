"""Student's t, the loss for errors with outliers. A cost is `TAIL_WEIGHT` times the logarithm of a `tail`."""

from actpose.compiled import kernel

FREEDOM = 4.0
"""Degrees of freedom: an error of two standard deviations keeps half of its weight."""
TAIL_WEIGHT = (FREEDOM + 1) / 2


@kernel
def tail(squared_error: float, precision: float) -> float:
    """Multiply these, and take one logarithm of the product."""
    return 1 + squared_error * precision / FREEDOM


@kernel
def reweighted(squared_error: float, precision: float, robust_scale: float) -> float:
    """The precision of the Gaussian that has the t's slope at this error."""
    widened = precision / (1 + robust_scale**2 * precision)
    return (FREEDOM + 1) / FREEDOM * precision / tail(squared_error, widened)
