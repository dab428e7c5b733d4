"""The study of the author's own rows, as the pipeline sees it."""

from pathlib import Path
from typing import ClassVar

from reshift.pipeline.study import Chapter, Study
from reshift.studies.thesis.heiser2019.settings import Heiser2019


class Heiser2019Study(Study):
    name = "heiser2019"
    sections: ClassVar = {name: Heiser2019}
    by_default = False

    @staticmethod
    def chapter() -> Chapter:
        from reshift.studies.thesis.heiser2019 import report
        from reshift.studies.thesis.sources import SUBSETS

        return Chapter(
            title="The author's rows",
            folder=Path(__file__).parent,
            names={"heiser2019": report, "subsets": SUBSETS},
            held=report.held,
            terms={"Sound rows": "are those of the author's results whose model was not very poor before the shift."},
        )
