"""Downloading a dataset or a run, and judging it. An InputError gives the reason why one cannot be used."""

import hashlib
import logging
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np

from reshift.core.errors import InputError
from reshift.pipeline.fetching.download import Reply
from reshift.pipeline.folds.openml.datasets import NO_LABEL, parse_dataset
from reshift.pipeline.folds.openml.folds import IncompleteRun, parse_run
from reshift.pipeline.folds.openml.manifest import DatasetEntry, RunEntry
from reshift.pipeline.folds.openml.replies import ListedTask, damaged
from reshift.pipeline.folds.openml.service import Service
from reshift.pipeline.folds.stored import Dataset, read_dataset, write_dataset
from reshift.tables.arff import ArffError

# How a file that was cut short shows.
SIGNS_OF_A_CUT = (ArffError, IncompleteRun)
log = logging.getLogger(__name__)


class Inspector:
    """What passes is remembered, so that making a selection again reads no file twice."""

    def __init__(self, service: Service) -> None:
        self._service, self._settings = service, service.settings
        self._datasets: dict[tuple[int, str], tuple[DatasetEntry, Dataset]] = {}
        self._runs: dict[int, tuple[RunEntry, dict[str, int]]] = {}
        # Threads download side by side but read files in turn: that is no slower, and bounds the memory.
        self._reading = threading.Lock()

    def dataset(self, task: ListedTask) -> tuple[DatasetEntry, Dataset]:
        """The dataset has labels only."""
        key = task.dataset_id, task.target
        if key not in self._datasets:
            facts, file = self._service.dataset(task.dataset_id, task.rows)
            dataset = self._labels(file, task.target, facts["ignore"])
            # The list's filter tested the dataset's default target, which may not be this task's.
            classes = len(np.unique(dataset.labels[dataset.labels != NO_LABEL]))
            if not self._settings.runs and classes > self._settings.max_classes:
                raise InputError(f"the target {task.target!r} has {classes} classes")
            entry = DatasetEntry(task.dataset_id, facts["name"], task.target, facts["ignore"], facts["sha256"], [])
            self._datasets[key] = entry, dataset
        return self._datasets[key]

    def run(self, run_id: int, dataset_id: int, dataset: Dataset) -> tuple[RunEntry, dict[str, int]]:
        """With the number of probabilities in each of its folds."""
        if run_id not in self._runs:
            described = self._service.run(run_id)
            if described["dataset_id"] not in (dataset_id, None):
                raise InputError(f"it names dataset {described['dataset_id']}, but its task is on dataset {dataset_id}")
            checksum, sizes = self._predictions(run_id, dataset)
            self._runs[run_id] = RunEntry(run_id, described["flow"], checksum, []), sizes
            log.info("dataset %d: took run %d", dataset_id, run_id)
        return self._runs[run_id]

    def _labels(self, file: Path, target: str, ignore: list[str]) -> Dataset:
        """Kept beside the file, since reading a large one takes a minute that a rerun should not spend again."""
        kept = file.with_suffix(f".{hashlib.sha256(target.encode()).hexdigest()[:8]}.npz")
        with suppress(FileNotFoundError, InputError):
            return read_dataset(kept)
        with self._reading:
            write_dataset(kept, parse_dataset(file, "", target, ignore, labels_only=True))
        return read_dataset(kept)

    def _predictions(self, run_id: int, dataset: Dataset) -> tuple[str, dict[str, int]]:
        def inspect(reply: Reply) -> None:
            try:
                self._fold_sizes(reply.body, dataset)
            except SIGNS_OF_A_CUT as error:
                raise damaged(reply, error) from None
            except InputError:
                # The file is whole, so it is kept, and judged below.
                return

        with suppress(*SIGNS_OF_A_CUT):
            facts, file = self._service.predictions(run_id)
            return facts["sha256"], self._fold_sizes(file, dataset)
        # Predictions have no checksum, so only fetching them again tells a bad upload from a bad download.
        facts, file = self._service.predictions(run_id, inspect)
        return facts["sha256"], self._fold_sizes(file, dataset)

    def _fold_sizes(self, file: Path, dataset: Dataset) -> dict[str, int]:
        with self._reading:
            return {fold.name: fold.probs.size for fold in parse_run(file, dataset, "", self._settings.min_agreement)}
