"""The schema of config.yaml. Defaults and explanations live in that file alone.

A script asks for the sections that it needs, and gets them from its rule's `params`.
"""

from typing import Literal

from reshift.pipeline.folds.settings import Corpus, Datasets, Files, OpenML
from reshift.pipeline.report.settings import Figures
from reshift.pipeline.schema import OrNull, OutputPath, Some
from reshift.studies.label_shift.settings import LabelShift
from reshift.studies.natural.settings import Natural
from reshift.studies.thesis.heiser2019.settings import Heiser2019
from reshift.studies.thesis.robustness.settings import Robustness
from reshift.studies.thesis.settings import Analysis, Claims, Experiment, Scores

Study = Literal["thesis", "heiser2019", "label_shift", "robustness", "natural"]


class Settings(Experiment):
    source: str
    output: OrNull[OutputPath]
    studies: Some[Study]
    corpus: Corpus
    datasets: Datasets
    openml: OpenML
    files: Files
    scores: Scores
    analysis: Analysis
    claims: Claims
    heiser2019: Heiser2019
    figures: Figures
    label_shift: LabelShift
    robustness: Robustness
    natural: Natural

    @property
    def on_own_data_alone(self) -> bool:
        if self.source == "corpus":
            return self.corpus.corpora == ["own"] and not self.corpus.datasets
        return self.source in ("datasets", "files")

    def runs(self, study: Study) -> bool:
        """A study with nothing to run on is switched off too."""
        empty = {
            "label_shift": not self.label_shift.datasets,
            "natural": self.natural.tasks == [] and not self.natural.tables,
        }
        return study in self.studies and not empty.get(study, False)
