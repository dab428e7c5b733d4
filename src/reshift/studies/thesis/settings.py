"""The config's sections on the thesis's experiment."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from reshift.pipeline.schema import Count, Range, Section, Share, Size, Some

AnySection = TypeVar("AnySection", bound=Section)


def changed(section: AnySection, **values: object) -> AnySection:
    return section.model_copy(update=values)


class Preparation(Section):
    clip: Annotated[float, Field(gt=0, le=0.01)]
    old_shares: Literal["labels", "predictions"]
    empty_class: Literal["drop", "discard_fold"]


class Shifts(Section):
    combinations: Some[str]
    rates: Some[Share]
    order: Some[str]
    majority_share: Share
    tied_majority: Literal["first", "last"]
    min_distinct_values: Annotated[int, Field(ge=2)]
    missing_feature: Literal["mean", "median"]
    correlation: Literal["absolute", "signed"]
    covariate_end: Literal["rich", "poor"]
    relabel: Literal["uniform", "proportional"]


class Filters(Section):
    min_rows: Count
    min_shift: Size
    shift_measure: Literal["sum", "mean"]
    brier: Range[Annotated[float, Field(gt=0)]]
    log_loss: Range[Annotated[float, Field(gt=0)]]


class Grid(Section):
    errors: Some[Annotated[float, Field(gt=-1, lt=1)]]
    share_limits: Range[Share]
    log_floor: Share
    tolerance: Share
    solver: Literal["newton", "cvxpy"]


class Scores(Grid):
    # Each is text, or a sweep. The config's checks read those, as their messages can say more.
    adjusters: list[Any]


class Analysis(Section):
    non_prior: Literal["other", "no_prior_part"]
    thirds: Literal["per_figure", "overall"]


class Claims(Section):
    resamples: Annotated[int, Field(ge=100, le=100_000)]
    verdicts: bool


class Rebuilding(Section):
    """What it takes to turn a stored set back into arrays."""

    predictions: Preparation
    shifts: Shifts


class Shifting(Rebuilding):
    seed: Annotated[int, Field(ge=0)]
    filters: Filters


class Scoring(Rebuilding):
    scores: Grid


class Experiment(Shifting, Scoring):
    """One reading of the thesis's experiment, from folds to points."""
