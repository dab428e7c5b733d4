"""The estimates that earlier releases pickled."""

from dataclasses import dataclass
from typing import Any

from reshift.core.estimate.estimators import Sample, Validation
from reshift.core.estimate.inference import Estimation, Interval
from reshift.core.estimate.influence import MOST_FREEDOM, Noise

# The name of each `Family`, by its scale and whether it had biases.
CALIBRATIONS = {
    ("fixed", False): "none",
    ("shared", False): "ts",
    ("per class", False): "nbvs",
    ("shared", True): "bcts",
    ("per class", True): "vs",
    ("matrix", True): "matrix",
}


@dataclass(frozen=True)
class FormerEstimation(Estimation):
    """It keeps the narrower intervals that it gave: the bootstrap's alone, or the analytic one by the normal curve."""

    # Marks its later pickles.
    is_former: bool = True

    def interval(self, level: float, bootstrap: Interval | None) -> Interval:
        return bootstrap or self.analytic_interval(level)

    def noise(self, valid: Validation, target: Sample) -> Noise:
        return super().noise(valid, target)._replace(freedom=MOST_FREEDOM)


def estimation_of(fields: dict[str, Any]) -> Estimation:
    return (FormerEstimation if "is_former" in fields else Estimation)(**fields)


def estimate_state(state: dict[str, Any]) -> dict[str, Any]:
    if isinstance(state["_estimation"], dict):
        return state
    fields = vars(state["_estimation"]).copy()
    estimator, family, scaling = map(fields.pop, ("estimator", "family", "scaling"))
    method = estimator if isinstance(estimator, str) else estimator.solve.format("hard" if estimator.hard else "soft")
    fields |= {"method": method, "calibration": CALIBRATIONS[family.scale, family.bias], "is_former": True}
    public = {name: state.get(name) for name in ("prior", "source_prior", "weights", "calibrator", "diagnosis")}
    return public | {"_estimation": fields, "_penalty": scaling.penalty}
