"""Checking a config: against the schema, and against the tables of names that the code keeps."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from reshift.core.calibrators import CALIBRATIONS
from reshift.core.errors import InputError
from reshift.core.estimators import ESTIMATORS
from reshift.core.names import NameIndex
from reshift.pipeline.sources import SOURCES
from reshift.settings import Design, Settings
from reshift.sources.corpus_tasks import corpus_tasks
from reshift.sources.learners import LEARNERS
from reshift.sources.published_files import DIGITS, PUBLISHED
from reshift.studies.label_shift.sampling import TARGET_SHARES
from reshift.studies.thesis.shifts import SHIFTS


def check_config(config: Mapping[str, Any]) -> Settings:
    try:
        settings = Settings.model_validate(config)
    except ValidationError as error:
        raise InputError("\n".join(map(_explain, error.errors()))) from None
    study = settings.label_shift
    _require_known("source", [settings.source], SOURCES)
    _require_known("corpus.datasets", settings.corpus.datasets or [], corpus_tasks())
    _require_known("corpus.learners", settings.corpus.learners, LEARNERS)
    _require_known("shifts.order", settings.shifts.order, SHIFTS)
    kinds = [combination.split("+") for combination in settings.shifts.combinations]
    _require_known("shifts.combinations", (kind for each in kinds for kind in each), settings.shifts.order)
    if len({frozenset(each) for each in kinds}) < len(kinds) or any(len(set(each)) < len(each) for each in kinds):
        raise InputError("config key shifts.combinations: a shift or a combination appears twice")
    _require_known("label_shift.datasets", study.datasets, study.designs)
    _require_known("label_shift.designs", study.designs, [DIGITS, *PUBLISHED, "own"])
    _require_known("label_shift.calibrations", study.calibrations, CALIBRATIONS)
    _require_known("label_shift.estimators", study.estimators, ESTIMATORS)
    for name, design in study.designs.items():
        _require_known(f"label_shift.designs.{name}.shifts", design.shifts, TARGET_SHARES)
    return settings


def _require_known(key: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"config key {key}: {name!r} is unknown; {NameIndex(known).advice(name)}")


def _explain(problem: Any) -> str:
    path = [part for part in problem["loc"] if isinstance(part, str)]
    key = ".".join(path)
    if problem["type"] == "extra_forbidden":
        section: Any = Settings
        for part in path[:-1]:
            is_section = isinstance(section, type) and issubclass(section, BaseModel)
            section = section.model_fields[part].annotation if is_section else Design
        return f"config key {key} is unknown; {NameIndex(section.model_fields).advice(path[-1])}"
    given = "" if isinstance(problem["input"], dict) else f" (got {problem['input']!r:.80})"
    return f"config key {key}: {problem['msg'].removeprefix('Value error, ')}{given}"
