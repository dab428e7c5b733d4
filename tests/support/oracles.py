"""What the general solver needs to check the fast one."""

import cvxpy

from reshift.core.bregman.generators import DIVERGENCES, ConvexDivergence


def in_cvxpy(loss):
    """The named divergence, in a form that cvxpy can solve."""
    if loss == "itakura-saito":
        return ConvexDivergence(lambda x: -cvxpy.log(x).sum(axis=1), lambda x: -1 / x)
    return DIVERGENCES[loss]
