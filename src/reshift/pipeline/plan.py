"""What the rules need to know of a config. Every dry run and cluster job imports this, so it stays light."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from reshift.core.errors import InputError
from reshift.pipeline.configuration import check_config
from reshift.pipeline.fingerprint import fingerprint
from reshift.pipeline.job import CONFIG_VARIABLE
from reshift.pipeline.ownership import check_folder, claim_folder
from reshift.pipeline.sources import SOURCES, download_folder, output_folder, stamps
from reshift.sources.published_files import DIGITS, PUBLISHED
from reshift.storage.manifest import read_manifest

# Snakemake calls such a function with a job's wildcards. It leaves braces in the result alone.
PerJob = Callable[[Any], Any]


class Plan:
    def __init__(self, config: Mapping[str, Any], script: Path, *, remote: bool = False, vouched: bool = False) -> None:
        # A cluster job reads the config files again, and they may have been edited while it waited.
        started_with = os.environ.get(CONFIG_VARIABLE) if remote else None
        self.settings = check_config(json.loads(started_with) if started_with else config)
        self.output = output_folder(self.settings)
        self._script = script
        self._values = self.settings.model_dump(mode="json")
        self._source = SOURCES[self.settings.source]
        self._items: dict[str, dict[str, Any]] = {}
        check_folder(self.output, self.settings.source, vouched=vouched)
        if self.settings.source != "openml":
            self.items(None)
        elif self.settings.openml.manifest is not None:
            self._check_manifest(Path(self.settings.openml.manifest).expanduser())

    def _check_manifest(self, path: Path) -> None:
        if path.resolve() == (self.output / "manifest.json").resolve():
            raise InputError(f"config key openml.manifest: the run rewrites {path}, so copy it and name the copy")
        if not path.is_file():
            raise InputError(f"config key openml.manifest: there is no file {path}")
        read_manifest(path)

    def start(self) -> None:
        claim_folder(self.output, self.settings.source)
        os.environ[CONFIG_VARIABLE] = json.dumps(self._values)

    def items(self, manifest: str | None) -> dict[str, Any]:
        path = None if manifest is None else Path(manifest)
        version = repr(path and stamps([path]))
        if version not in self._items:
            self._items[version] = self._source.items(self.settings, path)
        return self._items[version]

    def stage(
        self, name: str, *keys: str, item: PerJob = lambda wildcards: None, code: bool = True, online: bool = False
    ) -> PerJob:
        """A rule's one parameter: all that its result depends on, besides its input files."""
        settings: dict[str, Any] = {}
        for key in keys:
            section, _, leaf = key.partition(".")
            if leaf:
                settings.setdefault(section, {})[leaf] = self._values[section][leaf]
            else:
                settings[section] = self._values[section]
        fixed = {"name": name, "code": fingerprint(name, self._script) if code else None, "settings": settings}
        return lambda wildcards: json.dumps(fixed | {"online": online, "item": item(wildcards)})

    def folds_stage(self, manifest: Callable[[], str | None]) -> PerJob:
        source = self._source
        return self.stage(
            source.stage, *source.config_keys, item=lambda wildcards: self.items(manifest())[wildcards.item]
        )

    def selection(self, wildcards: Any) -> dict[str, Any]:
        given = self.settings.openml.manifest
        path = None if given is None else Path(given).expanduser()
        return {
            "store": str(download_folder(self.settings)),
            "manifest": path and str(path),
            "stamp": path and stamps([path]),
        }

    def logits_stage(self) -> PerJob:
        study = self.settings.label_shift

        def published(wildcards: Any) -> dict[str, Any]:
            if study.folder is None:
                return {
                    "name": wildcards.item,
                    "folder": str(download_folder(self.settings) / wildcards.item),
                    "address": study.address,
                }
            top = Path(study.folder).expanduser()
            folder = top / wildcards.item if (top / wildcards.item).is_dir() else top
            files = [folder / name for name in PUBLISHED[wildcards.item].names(study.models)]
            return {"name": wildcards.item, "folder": str(folder), "address": None, "stamp": stamps(files)}

        train = self.stage("digit_logits", "seed", "label_shift.models", "label_shift.network")
        read = self.stage("published_logits", "label_shift.models", item=published)
        return lambda wildcards: (train if wildcards.item == DIGITS else read)(wildcards)

    def trials_item(self, wildcards: Any) -> dict[str, Any]:
        design = self.settings.label_shift.designs[wildcards.item]
        return {
            "dataset": wildcards.item,
            "model": int(wildcards.model),
            "sizes": design.sizes,
            "shifts": design.shifts,
        }

    def headlines(self, wildcards: Any) -> list[tuple[str, str, float, int]]:
        """The cells in which the slides' claims are judged."""
        designs = {name: self.settings.label_shift.designs[name] for name in self.settings.label_shift.datasets}
        return [
            (name, kind, design.shifts[kind][0], design.sizes[0])
            for name, design in designs.items()
            for kind in design.headline
        ]

    def provenance(self, wildcards: Any) -> dict[str, Any]:
        """The config, without the sections of the sources that are not in use."""
        unused = set(SOURCES) - {self.settings.source}
        values = {key: value for key, value in self._values.items() if key not in unused}
        study = values["label_shift"]
        return values | {
            "label_shift": study | {"designs": {name: study["designs"][name] for name in study["datasets"]}}
        }
