"""The config and the files of the user that a run records."""

from pathlib import Path
from typing import Any, get_args

from reshift.pipeline.fingerprint import own_modules
from reshift.pipeline.own_code import open_lists, plugins_among
from reshift.pipeline.ownership import output_folder
from reshift.pipeline.settings import Settings, Study
from reshift.pipeline.units import own_units, table_units
from reshift.studies.label_shift.data.origins import design_of, given_files


def provenance(settings: Settings) -> dict[str, Any]:
    """Without the keys that have no part in the results, so that changing those does not rewrite the report."""
    values = settings.model_dump(mode="json")
    values["studies"] = [study for study in get_args(Study) if settings.runs(study)]
    study = settings.label_shift
    values["label_shift"]["designs"] = {name: design_of(study, name).model_dump() for name in study.datasets}
    for key in ("timeout", "tries", "parallel_requests"):
        del values["openml"][key]
    sources = {"corpus", "datasets", "files", "openml"}
    used = {settings.source, *values["studies"]} | ({"corpus"} if settings.source == "datasets" else set())
    if settings.source == "corpus" and "own" in settings.corpus.corpora:
        used.add("datasets")
    return {key: value for key, value in values.items() if key in used or key not in {*sources, *get_args(Study)}}


def own_files(settings: Settings) -> list[Path]:
    """The code and the tables that the user brings to the studies."""
    plugins = [plugin for entries in open_lists(settings).values() for plugin in plugins_among(entries).values()]
    files = [module for plugin in plugins for module in own_modules(plugin.file)]
    files += [table.path for table in own_units(settings).values()]
    folders = {"datasets": settings.datasets.folder, "files": settings.files.folder}
    if settings.source in folders:
        files += table_units(f"{settings.source}.folder", folders[settings.source], output_folder(settings)).values()
    if settings.source == "openml" and settings.openml.manifest:
        files.append(Path(settings.openml.manifest).expanduser())
    if settings.runs("label_shift"):
        files += [file for name in settings.label_shift.datasets for file in given_files(settings.label_shift, name)]
    if settings.runs("natural"):
        files += [Path(table.file).expanduser() for table in settings.natural.tables.values()]
    return sorted(set(files))
