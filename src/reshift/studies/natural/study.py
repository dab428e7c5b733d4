"""The study of natural shifts, as the pipeline sees it."""

from pathlib import Path
from typing import ClassVar

from reshift.pipeline.folds.learners import LEARNERS
from reshift.pipeline.study import Chapter, OpenList, Study
from reshift.studies.natural.settings import Natural


class NaturalStudy(Study):
    name = "natural"
    sections: ClassVar = {name: Natural}

    @staticmethod
    def chapter() -> Chapter:
        from reshift.studies.natural import report

        return Chapter(
            title="Natural shifts",
            folder=Path(__file__).parent,
            names={"natural": report},
            advice=lambda results: report.sentences(report.summaries_of(results)),
            terms={
                "Tasks": "are real data that changed by themselves. The advice comes from them.",
                "A target": "is one later period or other site, and is badly harmed if its loss rises by over 5%.",
                "Recalibrating": "refits the probabilities on a few labelled rows.",
            },
        )

    def is_empty(self) -> bool:
        return self.settings.natural.tasks == [] and not self.settings.natural.tables

    def open_lists(self) -> dict[str, OpenList]:
        return {"natural.learners": OpenList(self.settings.natural.learners, LEARNERS)}

    def given_files(self) -> list[tuple[str, Path]]:
        tables = self.settings.natural.tables
        return [(f"natural.tables.{name}.file", Path(table.file).expanduser()) for name, table in tables.items()]
