"""The label-shift study of 2020, as the pipeline sees it."""

from pathlib import Path
from typing import Any, ClassVar

from reshift.core.calibrate.calibrators import CALIBRATIONS
from reshift.core.errors import InputError
from reshift.core.estimate.estimators import ESTIMATORS
from reshift.pipeline.schema import require_known
from reshift.pipeline.study import Chapter, OpenList, Study
from reshift.studies.label_shift.data.origins import OWN_DESIGN, design_of, given_files
from reshift.studies.label_shift.data.published_files import DIGITS, NETWORKS, PUBLISHED
from reshift.studies.label_shift.sampling import SHIFTS
from reshift.studies.label_shift.settings import LabelShift


class LabelShiftStudy(Study):
    name = "label_shift"
    sections: ClassVar = {name: LabelShift}

    @staticmethod
    def chapter() -> Chapter:
        from reshift.studies.label_shift import names, report

        return Chapter(
            title="Estimating the shares",
            folder=Path(__file__).parent,
            names={"label_shift": report, "cell_name": names.cell_name},
            filters={"method": names.method_name},
            held=report.held,
            verdicts=lambda results: results.table("label_shift/claims"),
        )

    def is_empty(self) -> bool:
        return not self.settings.label_shift.datasets

    def open_lists(self) -> dict[str, OpenList]:
        return {"label_shift.estimators": OpenList(self.settings.label_shift.estimators, ESTIMATORS)}

    def check(self) -> None:
        study, shipped = self.settings.label_shift, [DIGITS, *PUBLISHED, *NETWORKS]
        if taken := set(study.logits) & set(shipped):
            raise InputError(f"config key label_shift.logits: the name {min(taken)!r} is taken; choose another")
        require_known("label_shift.datasets", study.datasets, [*shipped, *study.logits])
        require_known("label_shift.designs", study.designs, [*shipped, *study.logits, OWN_DESIGN])
        require_known("label_shift.calibrations", study.calibrations, CALIBRATIONS)
        for name, design in study.designs.items():
            require_known(f"label_shift.designs.{name}.shifts", design.shifts, SHIFTS)

    def given_files(self) -> list[tuple[str, Path]]:
        study = self.settings.label_shift
        return [(key, path) for name in study.datasets for path, key in given_files(study, name).items()]

    def recorded(self, values: dict[str, Any]) -> dict[str, Any]:
        study = self.settings.label_shift
        designs = {name: design_of(study, name).model_dump() for name in study.datasets}
        return values | {self.name: values[self.name] | {"designs": designs}}
