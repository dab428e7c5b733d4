"""Checking a config: against the schema, and against the tables of names that the code keeps."""

import json
import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from reshift.core.adjust.adjusters import METHODS
from reshift.core.calibrate.calibrators import CALIBRATIONS
from reshift.core.errors import InputError
from reshift.core.estimate.estimators import ESTIMATORS
from reshift.core.names import NameIndex
from reshift.pipeline.folds.corpus_tasks import corpus_tasks
from reshift.pipeline.folds.learners import LEARNERS
from reshift.pipeline.folds.openml.manifest import read_manifest
from reshift.pipeline.methods.entries import Entry, entries_of
from reshift.pipeline.methods.plugins import Plugin, key_of
from reshift.pipeline.own_code import open_lists
from reshift.pipeline.ownership import check_folder, output_folder
from reshift.pipeline.schema import EXPANDED
from reshift.pipeline.settings import Settings
from reshift.studies.label_shift.data.origins import OWN_DESIGN, given_files, key_of_files
from reshift.studies.label_shift.data.published_files import DIGITS, NETWORKS, PUBLISHED
from reshift.studies.label_shift.sampling import TARGET_SHARES
from reshift.studies.thesis.columns import RESERVED, THESIS_ADJUSTERS
from reshift.studies.thesis.comparisons import key_in_pair, pair_comparisons
from reshift.studies.thesis.shifts import SHIFTS

# Each has its rules in workflow/rules/source_<name>.smk.
SOURCES = ("corpus", "datasets", "files", "openml")
# The names that a list may hold besides a user's own, by the last part of its key.
BUILT_IN: dict[str, Collection[str]] = {
    "adjusters": METHODS,
    "order": SHIFTS,
    "learners": LEARNERS,
    "estimators": ESTIMATORS,
}
# The checked config of the running workflow, as JSON.
CONFIG_VARIABLE = "RESHIFT_CONFIG"


def load_settings(config: Mapping[str, Any], *, remote: bool = False) -> Settings:
    """The checked config, with the files that it names."""
    # A cluster job reads the config files again, and they may have been edited while it waited.
    started_with = os.environ.get(CONFIG_VARIABLE) if remote else None
    settings = check_config(json.loads(started_with) if started_with else config)
    os.environ[CONFIG_VARIABLE] = settings.model_dump_json()
    check_folder(settings)
    _check_files(settings)
    return settings


def check_config(config: Mapping[str, Any]) -> Settings:
    try:
        settings = _completed(Settings.model_validate(config))
    except ValidationError as error:
        raise InputError("\n".join(map(_explain, error.errors()))) from None
    _require_known("source", [settings.source], SOURCES)
    _require_known("corpus.datasets", settings.corpus.datasets or [], corpus_tasks())
    for key, entries in open_lists(settings).items():
        _check_entries(key, entries, BUILT_IN[key.rpartition(".")[2]])
    _check_adjusters(settings)
    _check_shifts(settings)
    _check_label_shift(settings)
    return settings


def _completed(settings: Settings) -> Settings:
    """The thesis's adjusters always run, and a user's shift that only a combination names comes last in the order."""
    scores, shifts = settings.scores, settings.shifts
    adjusters = [*THESIS_ADJUSTERS, *(each for each in scores.adjusters if not _is_of_the_thesis(each))]
    parts = [[part.strip() for part in combination.split("+")] for combination in shifts.combinations]
    order = list(dict.fromkeys([*shifts.order, *(part for each in parts for part in each if Plugin.named_by(part))]))
    combinations = ["+".join(map(key_of, each)) for each in parts]
    return settings.model_copy(
        update={
            "scores": scores.model_copy(update={"adjusters": adjusters}),
            "shifts": shifts.model_copy(update={"order": order, "combinations": combinations}),
        }
    )


def _is_of_the_thesis(listed: Any) -> bool:
    return all(not entry.is_own and entry.use in THESIS_ADJUSTERS for entry in entries_of([listed]))


def _check_adjusters(settings: Settings) -> None:
    entries = entries_of(settings.scores.adjusters)
    keys = [entry.key for entry in entries]
    for entry in entries:
        if keys.count(entry.key) > 1:
            raise InputError(f"config key scores.adjusters: {entry.key} appears twice")
        if entry.use in METHODS and entry.settings:
            _check_tolerance(entry)
    _require_known("figures.pairs", (key_in_pair(each) for pair in settings.figures.pairs for each in pair), keys)
    # It refuses names that clash.
    pair_comparisons(settings.figures.pairs)


def _check_tolerance(entry: Entry) -> None:
    """The one setting of the library's methods."""
    if not METHODS[entry.use].takes_tolerance:
        raise InputError(f"config key scores.adjusters: {entry.use} takes no settings")
    _require_known(f"scores.adjusters, under {entry.use}", entry.settings, ["tolerance"])
    tolerance = entry.settings["tolerance"]
    if type(tolerance) not in (int, float) or not 0 <= tolerance < 1:
        raise InputError(f"config key scores.adjusters: in {entry.key}, give a number from 0 to below 1, such as 0.04")


def _check_entries(key: str, entries: list[str], table: Collection[str]) -> None:
    taken = {*table, *RESERVED}
    for entry in entries:
        plugin = Plugin.named_by(entry)
        if plugin is None and entry.endswith(".py"):
            raise InputError(f"config key {key}: name the function too, as in {entry}:my_function")
        if plugin is None:
            _require_known(key, [entry], table)
        elif not plugin.name.isidentifier() or EXPANDED.search(entry):
            raise InputError(f"config key {key}: write {entry!r} as my.py:my_function, with no brackets in the path")
        elif plugin.name in taken:
            raise InputError(f"config key {key}: the name {plugin.name!r} is taken; give the function another")
        else:
            taken.add(plugin.name)


def _check_shifts(settings: Settings) -> None:
    kinds = [combination.split("+") for combination in settings.shifts.combinations]
    ordered = [key_of(entry) for entry in settings.shifts.order]
    _require_known("shifts.combinations", (kind for each in kinds for kind in each), ordered)
    if len({frozenset(each) for each in kinds}) < len(kinds) or any(len(set(each)) < len(each) for each in kinds):
        raise InputError("config key shifts.combinations: a shift or a combination appears twice")


def _check_label_shift(settings: Settings) -> None:
    study, shipped = settings.label_shift, [DIGITS, *PUBLISHED, *NETWORKS]
    if taken := set(study.logits) & set(shipped):
        raise InputError(f"config key label_shift.logits: the name {min(taken)!r} is taken; choose another")
    _require_known("label_shift.datasets", study.datasets, [*shipped, *study.logits])
    _require_known("label_shift.designs", study.designs, [*shipped, *study.logits, OWN_DESIGN])
    _require_known("label_shift.calibrations", study.calibrations, CALIBRATIONS)
    for name, design in study.designs.items():
        _require_known(f"label_shift.designs.{name}.shifts", design.shifts, TARGET_SHARES)


def _check_files(settings: Settings) -> None:
    for key, entries in open_lists(settings).items():
        _require_files(key, [plugin.file for plugin in map(Plugin.named_by, entries) if plugin is not None])
    study = settings.label_shift
    for name in study.datasets if settings.runs("label_shift") else []:
        _require_files(key_of_files(study, name), given_files(study, name))
    if settings.source == "openml" and settings.openml.manifest is not None:
        manifest = Path(settings.openml.manifest).expanduser()
        if manifest.resolve() == (output_folder(settings) / "manifest.json").resolve():
            raise InputError(f"config key openml.manifest: the run rewrites {manifest}, so copy it and name the copy")
        _require_files("openml.manifest", [manifest])
        read_manifest(manifest)


def _require_files(key: str, paths: Iterable[Path]) -> None:
    for path in paths:
        if not path.is_file():
            raise InputError(f"config key {key}: there is no file {path}")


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
            # Otherwise it is a mapping from names to sections.
            section = section.model_fields[part].annotation if is_section else get_args(section)[1]
        return f"config key {key} is unknown; {NameIndex(section.model_fields).advice(path[-1])}"
    given = "" if isinstance(problem["input"], dict) else f" (got {problem['input']!r:.80})"
    return f"config key {key}: {problem['msg'].removeprefix('Value error, ')}{given}"
