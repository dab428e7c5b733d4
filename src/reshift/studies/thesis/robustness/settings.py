"""The config's section on the robustness experiments."""

from typing import Annotated

from pydantic import Field

from reshift.pipeline.schema import Count, Range, Section, Share, Some
from reshift.studies.thesis.settings import Shifting


class Robustness(Section):
    sets_per_dataset: Count
    tolerances: Some[Share]
    errors: Some[Annotated[float, Field(gt=-1, lt=1)]]
    random_errors: Some[Share]
    validation_share: Share
    estimate_tolerance: Share
    labelled_rows: Some[Count]
    standard_errors: Annotated[float, Field(gt=0)]


class Stressing(Shifting):
    share_limits: Range[Share]
    robustness: Robustness
