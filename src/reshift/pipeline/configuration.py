"""Checking a config: against the schema, and against the tables of names that the code keeps."""

import json
import os
from collections.abc import Mapping
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from reshift.core.errors import InputError
from reshift.core.names import NameIndex
from reshift.pipeline.folds.corpus_tasks import corpus_tasks
from reshift.pipeline.folds.openml.manifest import read_manifest
from reshift.pipeline.methods.plugins import Plugin
from reshift.pipeline.ownership import check_folder, output_folder
from reshift.pipeline.schema import EXPANDED, require_known
from reshift.pipeline.settings import SOURCES, Settings, settings_of
from reshift.pipeline.study import OpenList, Study

# The checked config of the running workflow, as JSON.
CONFIG_VARIABLE = "RESHIFT_CONFIG"


def load_settings(config: Mapping[str, Any], studies: tuple[type[Study], ...], *, remote: bool = False) -> Settings:
    """The checked config, with the files that it names."""
    # A cluster job reads the config files again, and they may have been edited while it waited.
    started_with = os.environ.get(CONFIG_VARIABLE) if remote else None
    settings = check_config(json.loads(started_with) if started_with else config, studies)
    os.environ[CONFIG_VARIABLE] = settings.model_dump_json()
    check_folder(settings)
    for key, path in [(key, plugin.file) for key, plugin in settings.plugins()] + settings.given_files():
        if not path.is_file():
            raise InputError(f"config key {key}: there is no file {path}")
        if key == "openml.manifest":
            if path.resolve() == (output_folder(settings) / "manifest.json").resolve():
                raise InputError(f"config key {key}: the run rewrites {path}, so copy it and name the copy")
            read_manifest(path)
    return settings


def check_config(config: Mapping[str, Any], studies: tuple[type[Study], ...]) -> Settings:
    schema = settings_of(studies)  # type: ignore[arg-type]
    try:
        settings = schema.model_validate(config)
    except ValidationError as error:
        raise InputError("\n".join(_explain(problem, schema) for problem in error.errors())) from None
    for study in settings.listed:
        settings = settings.model_copy(update=study.completed())
    require_known("source", [settings.source], SOURCES)
    require_known("studies", settings.studies or [], [study.name for study in studies])
    require_known("corpus.datasets", settings.corpus.datasets or [], corpus_tasks())
    for key, listed in settings.open_lists().items():
        _check_entries(key, listed)
    for study in settings.listed:
        study.check()
    return settings


def try_loading(settings: Settings) -> None:
    """Before the first job, so that a slip in a user's file does not show only after the models are fitted."""
    for _, plugin in settings.plugins():
        plugin.load()
    for study in settings.listed:
        study.try_own_code()


def _check_entries(key: str, listed: OpenList) -> None:
    taken = {*listed.built_in, *listed.reserved}
    for entry in listed.entries:
        plugin = Plugin.named_by(entry)
        if plugin is None and entry.endswith(".py"):
            raise InputError(f"config key {key}: name the function too, as in {entry}:my_function")
        if plugin is None:
            require_known(key, [entry], listed.built_in)
        elif not plugin.name.isidentifier() or EXPANDED.search(entry):
            raise InputError(f"config key {key}: write {entry!r} as my.py:my_function, with no brackets in the path")
        elif plugin.name in taken:
            raise InputError(f"config key {key}: the name {plugin.name!r} is taken; give the function another")
        else:
            taken.add(plugin.name)


def _explain(problem: Any, schema: type[Settings]) -> str:
    path = [part for part in problem["loc"] if isinstance(part, str)]
    key = ".".join(path)
    if problem["type"] == "extra_forbidden":
        section: Any = schema
        for part in path[:-1]:
            is_section = isinstance(section, type) and issubclass(section, BaseModel)
            # Otherwise it is a mapping from names to sections.
            section = section.model_fields[part].annotation if is_section else get_args(section)[1]
        return f"config key {key} is unknown; {NameIndex(section.model_fields).advice(path[-1])}"
    given = "" if isinstance(problem["input"], dict) else f" (got {problem['input']!r:.80})"
    return f"config key {key}: {problem['msg'].removeprefix('Value error, ')}{given}"
