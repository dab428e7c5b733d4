"""What a stage is given, and how its failures are told."""

from __future__ import annotations

import gc
import json
import logging
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any, cast

from reshift.core.errors import ConvergenceError, InputError

if TYPE_CHECKING:
    from reshift.settings import Settings

# The checked config of the running workflow, as JSON.
CONFIG_VARIABLE = "RESHIFT_CONFIG"


@dataclass(frozen=True)
class Job:
    _inputs: Mapping[str, Any]
    _outputs: Mapping[str, Any]
    # Only the keys that the rule declares. Reading another fails, so no result can go stale unseen.
    settings: Settings
    # What this job is about, such as one task of the corpus.
    item: Any

    def input(self, name: str) -> Path:
        return Path(self._inputs[name])

    def inputs(self, name: str) -> list[Path]:
        return _paths(self._inputs.get(name, []))

    def output(self, name: str) -> Path:
        return Path(self._outputs[name])

    def outputs(self, name: str) -> list[Path]:
        return _paths(self._outputs[name])


def _paths(named: Any) -> list[Path]:
    return [Path(named)] if isinstance(named, str) else [Path(each) for each in named]


def _namespace(values: Any) -> Any:
    if not isinstance(values, dict):
        return values
    return SimpleNamespace(**{key: _namespace(value) for key, value in values.items()})


def _load(stage: str) -> ModuleType:
    # Most jobs are short, and collecting garbage among their libraries' objects is a fifth of the start-up.
    gc.disable()
    module = import_module(f"reshift.pipeline.stages.{stage}")
    gc.freeze()
    gc.enable()
    return module


def run_stage(description: str, inputs: Mapping[str, Any], outputs: Mapping[str, Any], log_path: str) -> None:
    stage = json.loads(description)
    logging.basicConfig(filename=log_path, filemode="w", encoding="utf-8", format="%(asctime)s %(message)s", force=True)
    logging.captureWarnings(True)
    if stage["online"]:
        # How patiently a download is made does not change it, so these keys are not among the parameters.
        connection = json.loads(os.environ[CONFIG_VARIABLE])["openml"]
        stage["settings"]["openml"] |= {key: connection[key] for key in ("timeout", "tries", "parallel_requests")}
    log = logging.getLogger("reshift")
    log.setLevel(logging.INFO)
    terminal = logging.StreamHandler()
    terminal.addFilter(lambda record: record.levelno == logging.WARNING)
    log.addHandler(terminal)
    log.info("%s started", stage["name"])
    job = Job(inputs, outputs, cast("Settings", _namespace(stage["settings"])), stage["item"])
    try:
        _load(stage["name"]).run(job)
    except (InputError, ConvergenceError, OSError) as error:
        log.error("%s", error)
        sys.exit(f"reshift: {error}")
    except Exception:
        log.exception("%s failed", stage["name"])
        raise
    log.info("%s finished", stage["name"])
