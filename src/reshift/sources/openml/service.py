"""OpenML through its own client, with every fault sorted: lasting ones skip an item, passing ones fail the job."""

from __future__ import annotations

import os
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partialmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unittest.mock import patch
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

import pandas as pd
import requests

from reshift.core.errors import InputError
from reshift.sources.download import ServiceError, download
from reshift.storage.user_files import ARFF_START

if TYPE_CHECKING:
    from reshift.settings import OpenML

# No such dataset, private dataset, no dataset file, no such task or task type, no such run.
LASTING_CODES = {111, 112, 113, 151, 152, 236}
NAMESPACE = "{http://openml.org/openml}"
# The most that the server lists at once.
PAGE = 10_000


@contextmanager
def connect(settings: OpenML) -> Iterator[Service]:
    """A client with a cache of its own, since its cache is neither atomic nor safe to share."""
    with tempfile.TemporaryDirectory() as private:
        environment = {"OPENML_CACHE_DIR": private, "XDG_CONFIG_HOME": private, "OPENML_SKIP_PARQUET": "true"}
        # The client sets no timeout, and has no setting for one.
        timed = partialmethod(requests.Session.request, timeout=settings.timeout)
        with patch.dict(os.environ, environment), patch.object(requests.Session, "request", timed):
            # The import reads the environment.
            import openml

            openml.config.server, openml.config.apikey = settings.server.rstrip("/"), ""
            openml.config.set_root_cache_directory(private)
            openml.config.set_retry_policy("human", settings.tries)
            with warnings.catch_warnings(action="ignore"):
                yield Service(openml, settings)


class Service:
    """Each method raises InputError for an item that will never be usable, and ServiceError for an outage."""

    def __init__(self, client: Any, settings: OpenML) -> None:
        self._client, self._settings = client, settings
        self.server = settings.server

    def _call(self, what: str, request: Callable[[], Any], *garbled: type[Exception]) -> Any:
        """`garbled` names further errors by which this request tells of a reply that makes no sense."""
        errors = self._client.exceptions
        try:
            return request()
        except errors.OpenMLPrivateDatasetError:
            raise InputError(f"{what}: the dataset is private") from None
        except errors.OpenMLServerException as error:
            if error.code in LASTING_CODES:
                self._confirm_service()
                raise InputError(f"{what}: the server says {error.message!r}") from None
            raise ServiceError(f"{what} at {self.server}", error) from None
        except (
            errors.PyOpenMLError,
            requests.RequestException,
            ExpatError,
            ElementTree.ParseError,
            KeyError,
            *garbled,
        ) as error:
            # A reply that is not what the client expects surfaces as a KeyError or an XML error.
            raise ServiceError(f"{what} at {self.server}", f"{type(error).__name__}: {error}") from None

    def tasks(self, limits: OpenML) -> pd.DataFrame:
        tasks = self._client.tasks
        listed = self._call(
            "Listing tasks",
            lambda: tasks.list_tasks(
                task_type=tasks.TaskType.SUPERVISED_CLASSIFICATION,
                number_instances=f"{limits.min_rows}..{limits.max_rows}",
                number_classes=f"2..{limits.max_classes}",
                output_format="dataframe",
            ),
            ValueError,
        )
        if listed.empty:
            cause = (
                "the list is empty. The server says so too when its database "
                "fails; else widen the limits under `openml`"
            )
            raise ServiceError(f"Listing tasks at {self.server}", cause)
        columns = {"tid": "task_id", "did": "dataset_id", "target_feature": "target", "NumberOfInstances": "rows"}
        named = listed.reindex(columns=list(columns)).rename(columns=columns).fillna({"target": "", "rows": 0})
        return named.astype({"rows": int, "target": str}).drop_duplicates("task_id").sort_values("task_id")

    def _reply(self, route: str) -> ElementTree.Element:
        """A reply as it came, for the routes on which the client's own parsing can fail for good."""
        reply = ElementTree.fromstring(self._client._api_calls._perform_api_call(route, "get"))
        if not reply.tag.startswith(NAMESPACE):
            raise KeyError(f"the reply is <{reply.tag}>, not OpenML's")
        return reply

    def _confirm_service(self) -> None:
        """A failing database also answers "no results" or "not found". This list is never empty."""
        self._call("Checking the service", lambda: self._reply("estimationprocedure/list"))

    def evaluated_runs(self, task_id: int) -> list[int]:
        """list_evaluations would look up every uploader too, and fail on one whose account is gone."""

        def request() -> list[int]:
            runs: list[int] = []
            with suppress(self._client.exceptions.OpenMLServerNoResult):
                while len(runs) % PAGE == 0:
                    route = (
                        f"evaluation/list/function/predictive_accuracy/limit/{PAGE}/offset/{len(runs)}/task/{task_id}"
                    )
                    page = [int(each.text or "") for each in self._reply(route).iter(f"{NAMESPACE}run_id")]
                    if not page:
                        raise KeyError("the list has no entries")
                    runs += page
            return sorted(set(runs))

        runs = self._call(f"Listing the runs of task {task_id}", request)
        if not runs:
            self._confirm_service()
        return runs

    def task(self, task_id: int) -> dict[str, Any]:
        """Read here, since the client's get_task fails on older replies and fetches the dataset besides."""

        def request() -> dict[str, Any]:
            reply = self._reply(f"task/{task_id}")
            texts = {element.tag.rpartition("}")[2]: (element.text or "").strip() for element in reply.iter()}
            if texts["task_type"] != "Supervised Classification":
                raise InputError(f"task {task_id} is not supervised classification, but {texts['task_type']}")
            return {"dataset_id": int(texts["data_set_id"]), "target": texts["target_feature"]}

        return self._call(f"Fetching task {task_id}", request)

    def run(self, run_id: int) -> dict[str, Any]:
        try:
            run = self._call(f"Fetching run {run_id}", lambda: self._client.runs.get_run(run_id, ignore_cache=True))
        except TypeError:
            raise InputError("the run names several input datasets") from None
        except (ValueError, AttributeError, NotImplementedError) as error:
            raise InputError(f"the run has no usable file: {error}") from None
        return {
            "task_id": run.task_id,
            "dataset_id": run.dataset_id,
            "flow": str(run.flow_name),
            "url": run.predictions_url,
        }

    def predictions(self, url: str) -> bytes:
        """As bytes, which the client does not offer: they have a checksum, and keep non-ASCII class names."""
        content = download(url, self._settings.timeout, self._settings.tries)
        if content is None or not ARFF_START.match(content):
            self._confirm_service()
            raise InputError("the server has no predictions file in ARFF for the run")
        return content

    def dataset(self, dataset_id: int) -> tuple[dict[str, Any], bytes]:
        what = f"Fetching dataset {dataset_id} (if this one always fails, list it under openml.skip_datasets)"
        dataset = self._call(
            what,
            lambda: self._client.datasets.get_dataset(dataset_id, download_data=True, force_refresh_cache=True),
        )
        file = Path(dataset.data_file)
        content = file.read_bytes()
        file.unlink()
        if not ARFF_START.match(content):
            raise ServiceError(what, "the reply is not ARFF")
        ignore = [name for name in [dataset.row_id_attribute, *(dataset.ignore_attribute or [])] if name]
        return {"name": dataset.name, "ignore": ignore, "verified": dataset.md5_checksum is not None}, content
