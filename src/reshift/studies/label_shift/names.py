"""Methods and cells as a reader knows them."""

from reshift.core.calibrate.calibrators import CALIBRATIONS
from reshift.core.estimate.estimators import ESTIMATORS

PARAMETERS = {"dirichlet": "Dirichlet α = {:g}", "tweak-one": "tweak-one {:g}", "healthy": "{:.0%} healthy"}
RIVAL_NAMES = {"all": "all methods", "authors": "the authors' methods", "moments": "BBSE and RLLS"}


def method_name(name: str) -> str:
    # A user's own keeps its name as it is.
    if name in ("none", "matrix") or name not in (*ESTIMATORS, *CALIBRATIONS):
        return name
    return name.upper().replace("-HARD", "-hard").replace("-SOFT", "-soft")


def cell_name(shift: str, parameter: float, size: int) -> str:
    kind = shift.removesuffix("-as-coded")
    return f"{PARAMETERS.get(kind, kind + ' {:g}').format(parameter)}{' as coded' * (kind != shift)}, N = {size}"
