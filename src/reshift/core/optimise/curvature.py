"""The Hessian of a convex function, in the two forms that Newton's method can use."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reshift.core.arrays import Booleans, Floats, diagonal, weighted_sum

# Forming a Hessian costs rows × classes², and a product with it rows × classes. From here on, products win.
MANY_CLASSES = 64


@dataclass(frozen=True)
class Matrices:
    """Hessians written out, b×d×d. Vectors are b×d."""

    entries: Floats

    def diagonal(self) -> Floats:
        return self.entries.diagonal(0, 1, 2)

    def times(self, vectors: Floats) -> Floats:
        return weighted_sum(self.entries, vectors)

    def solve(self, wanted: Floats, damping: Floats, free: Booleans | None = None) -> Floats:
        """The x with (H + damping) x = wanted in the free coordinates, and 0 in the others."""
        if free is None:
            system = self.entries.copy()
        else:
            system = self.entries * (free[:, :, None] & free[:, None])
            wanted, damping = np.where(free, wanted, 0), np.where(free, damping, 1)
        diagonal(system)[...] += damping
        return np.linalg.solve(system, wanted[..., None])[..., 0]

    def affordable_solves(self) -> int:
        """How many solves one Newton step may spend on finding the free coordinates."""
        return 10 + 4 * self.entries.shape[1]


@dataclass(frozen=True)
class Products:
    """The Hessian of one large problem, known by its products with vectors. Conjugate gradients solve with it."""

    product: Callable[[Floats], Floats]
    # An estimate will do: it only scales the coordinates.
    scales: Floats
    # A solve ends when this part of what is wanted is left, or after this many products.
    accuracy: float = 0.03
    max_products: int = 50

    def diagonal(self) -> Floats:
        return self.scales[None]

    def times(self, vectors: Floats) -> Floats:
        return self.product(vectors[0])[None]

    def solve(self, wanted: Floats, damping: Floats, free: Booleans | None = None) -> Floats:
        # A coordinate that is held gets no weight, and so never enters a direction.
        inverse_scales = (1 if free is None else free[0]) / (self.scales + damping[0])
        solution, left = np.zeros(len(self.scales)), wanted[0].copy()
        direction = inverse_scales * left
        size = left @ direction
        enough = self.accuracy**2 * size
        for _ in range(self.max_products):
            if not size > enough:
                break
            image = self.product(direction) + damping[0] * direction
            bend = direction @ image
            if not bend > 0:
                # Only rounding can do this, along a direction that is all but flat.
                return (solution if solution.any() else direction)[None]
            solution += size / bend * direction
            left -= size / bend * image
            scaled = inverse_scales * left
            size, previous_size = left @ scaled, size
            direction = scaled + size / previous_size * direction
        return solution[None]

    def affordable_solves(self) -> int:
        return 6


Curvature = Matrices | Products
