"""The config and the files of the user that a run records."""

from pathlib import Path
from typing import Any

from reshift.pipeline.fingerprint import own_modules
from reshift.pipeline.own_code import own_plugins
from reshift.pipeline.ownership import output_folder
from reshift.pipeline.settings import SOURCES, Settings
from reshift.pipeline.units import own_units, table_units


def provenance(settings: Settings) -> dict[str, Any]:
    """Without the keys that have no part in the results, so that changing those does not rewrite the report."""
    values = settings.model_dump(mode="json")
    values["studies"] = [study.name for study in settings.running]
    for study in settings.running:
        values = study.recorded(values)
    for key in ("timeout", "tries", "parallel_requests"):
        del values["openml"][key]
    used = {settings.source, *values["studies"]}
    if settings.source == "datasets" or (settings.source == "corpus" and "own" in settings.corpus.corpora):
        used |= {"corpus", "datasets"}
    unused = {*SOURCES, *(study.name for study in settings.listed)} - used
    return {key: value for key, value in values.items() if key not in unused}


def own_files(settings: Settings) -> list[Path]:
    """The code and the tables that the user brings to the studies."""
    files = [module for plugin in own_plugins(settings) for module in own_modules(plugin.file)]
    files += [table.path for table in own_units(settings).values()]
    folders = {"datasets": settings.datasets.folder, "files": settings.files.folder}
    if settings.source in folders:
        files += table_units(f"{settings.source}.folder", folders[settings.source], output_folder(settings)).values()
    if settings.source == "openml" and settings.openml.manifest:
        files.append(Path(settings.openml.manifest).expanduser())
    files += [path for study in settings.running for _, path in study.given_files()]
    return sorted(set(files))
