"""Maximum likelihood on the Newton driver."""

from abc import ABC, abstractmethod

from reshift.core.arrays import Floats
from reshift.core.optimise.box import Box
from reshift.core.optimise.curvature import MANY_CLASSES, Matrices, Products
from reshift.core.optimise.newton import MAX_STEPS, minimise, one_problem

# Steps by products, before a hard problem with many classes goes on with its Hessian written out.
PATIENCE = 40


class Likelihood(ABC):
    """A mean negative log-likelihood, as a function of a vector."""

    classes: int
    # On the gradient, as `newton` reads them.
    bounds: Box

    @abstractmethod
    def with_matrix(self, point: Floats) -> tuple[Floats, Matrices]:
        """The gradient and the Hessian."""

    @abstractmethod
    def with_products(self, point: Floats) -> tuple[Floats, Products]:
        """The same, for many classes."""

    def best(self, start: Floats, tolerance: float, max_steps: int = MAX_STEPS) -> tuple[Floats, float]:
        """The optimum, and its largest gradient. The caller checks that."""
        if self.classes >= MANY_CLASSES:
            objective, steps = one_problem(self.with_products), min(max_steps, PATIENCE)
            state, residual = minimise(objective, start[None], self.bounds, tolerance=tolerance, max_steps=steps)
            start = state.point[0]
            if residual[0] <= tolerance or max_steps <= PATIENCE:
                return start, float(residual[0])
        objective = one_problem(self.with_matrix)
        state, residual = minimise(objective, start[None], self.bounds, tolerance=tolerance, max_steps=max_steps)
        return state.point[0], float(residual[0])
