"""The robustness experiments, as the pipeline sees them."""

from pathlib import Path
from typing import ClassVar

from reshift.pipeline.study import Chapter, Study
from reshift.studies.thesis.robustness.settings import Robustness


class RobustnessStudy(Study):
    name = "robustness"
    sections: ClassVar = {name: Robustness}

    @staticmethod
    def chapter() -> Chapter:
        from reshift.studies.thesis.robustness import report

        return Chapter(title="Robustness", folder=Path(__file__).parent, names={"robustness": report})
