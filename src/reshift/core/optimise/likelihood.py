"""Maximum likelihood on the Newton driver."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from reshift.core.arrays import Floats, Integers
from reshift.core.optimise.box import Box
from reshift.core.optimise.curvature import MANY_CLASSES, Curvature, Matrices, Products
from reshift.core.optimise.newton import MAX_STEPS, Expansion, minimise

# Steps by products, before a hard problem with many classes goes on with its Hessian written out.
PATIENCE = 40
Derivatives = Callable[[Floats], tuple[Floats, Curvature]]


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
            start, residual = self._descend(self.with_products, start, tolerance, min(max_steps, PATIENCE))
            if residual <= tolerance or max_steps <= PATIENCE:
                return start, residual
        return self._descend(self.with_matrix, start, tolerance, max_steps)

    def _descend(self, derivatives: Derivatives, start: Floats, tolerance: float, steps: int) -> tuple[Floats, float]:
        def objective(points: Floats, problems: Integers) -> Expansion:
            gradient, curvature = derivatives(points[0])
            return Expansion(points, gradient[None], curvature)

        state, residual = minimise(objective, start[None], self.bounds, tolerance=tolerance, max_steps=steps)
        return state.point[0], float(residual[0])
