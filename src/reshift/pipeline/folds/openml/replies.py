"""OpenML's routes, and what a reply on each means: facts, a refusal, or a fault that may pass."""

from collections.abc import Callable
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from reshift.core.errors import InputError
from reshift.pipeline.fetching.download import PassingFault, Reply
from reshift.pipeline.fetching.fingerprints import digest
from reshift.tables.arff import ArffError, ArffFile

MAX_XML_BYTES = 100_000_000
NAMESPACES = {"": "http://openml.org/openml"}


class Refusal(InputError):
    """The server does not give the item. That may hold for good, but an outage looks the same."""


class NoResults(Refusal):
    """A list is empty, or the server's database failed."""


class PageTooLarge(PassingFault):
    """The server lists fewer entries at once than were asked for."""


# By the code of the server's error. Any other may pass.
ERRORS: dict[str, type[Exception]] = {
    # No such dataset, private dataset, no dataset file, no such task or task type, no such run.
    **dict.fromkeys(("111", "112", "113", "151", "152", "236"), Refusal),
    # Of tasks, runs and evaluations.
    **dict.fromkeys(("482", "512", "542"), NoResults),
    "546": PageTooLarge,
}


class ListedTask(NamedTuple):
    """Sizes are 0 where the server has not measured them."""

    task_id: int
    dataset_id: int
    target: str
    rows: int = 0
    features: int = 0
    classes: int = 0
    sparse: bool = False
    # The id of the way in which it splits the rows.
    procedure: int = 0


class Route(NamedTuple):
    name: str
    # Below the server's address. A file has an address of its own.
    path: str
    read: Callable[[Reply], Any]
    # It speaks for this route until that has served something.
    stand_in: "Route | None" = None


def damaged(reply: Reply, problem: object) -> Exception:
    """The size is named so that two cuts at different places do not pass for one lasting fault."""
    kind = Refusal if reply.delimited else PassingFault
    return kind(f"{problem} ({reply.size:,} bytes)")


def require_whole_dataset(md5: str, listed_rows: int, reply: Reply) -> None:
    """By its checksum, or by its rows if the server gives none."""
    if md5 and digest(reply.body, "md5") != md5:
        raise damaged(reply, "its file does not have the checksum that the server gives")
    try:
        if not md5 and (rows := ArffFile(reply.body, "the dataset").count_rows()) < listed_rows:
            raise damaged(reply, f"its file has {rows:,} of {listed_rows:,} rows")
    except ArffError as error:
        raise damaged(reply, error) from None


def _require_file(reply: Reply) -> None:
    start = reply.start()
    if reply.status in (401, 403, 404, 410, 451):
        raise Refusal(f"the server does not give its file (HTTP {reply.status})")
    if reply.status == 200 and start.startswith((b"%", b"@")):
        return
    if b"<oml:error" in start:
        try:
            _document(reply, "error")
        except Refusal as refusal:
            raise Refusal(f"of its file, {refusal}") from None
    is_error_page = reply.status != 200 or start.startswith(b"<") or b"database" in start.lower()
    raise reply.unexpected() if is_error_page else damaged(reply, "its file is not ARFF")


def _listed_tasks(reply: Reply) -> list[ListedTask]:
    return [
        ListedTask(
            _id(task, "task_id"),
            _id(task, "did"),
            _text(task, "input[@name='target_feature']"),
            _count(task, "quality[@name='NumberOfInstances']"),
            _count(task, "quality[@name='NumberOfFeatures']"),
            _count(task, "quality[@name='NumberOfClasses']"),
            "sparse" in _text(task, "format").lower(),
            _count(task, "input[@name='estimation_procedure']"),
        )
        for task in _entries(reply, "task")
    ]


def _listed_runs(reply: Reply) -> list[int]:
    return [_id(evaluation, "run_id") for evaluation in _entries(reply, "evaluation")]


def _task_facts(reply: Reply) -> dict[str, Any]:
    task = _document(reply, "task")
    if (kind := _text(task, "task_type")) != "Supervised Classification":
        raise InputError(f"its task is not supervised classification, but {kind}")
    return {
        "dataset_id": _id(task, ".//data_set_id"),
        "target": _text(task, ".//target_feature"),
        "procedure": _text(task, ".//estimation_procedure/type"),
    }


def _run_facts(reply: Reply) -> dict[str, Any]:
    """Some runs name no dataset, and leave that to their task."""
    run = _document(reply, "run")
    datasets = [_id(dataset, "did") for dataset in run.findall("input_data/dataset", NAMESPACES)]
    if len(datasets) > 1:
        raise InputError("the run names several input datasets")
    files = {_text(file, "name"): _text(file, "url") for file in run.findall("output_data/file", NAMESPACES)}
    if not files.get("predictions"):
        raise Refusal("the run names no predictions file")
    return {
        "task_id": _id(run, "task_id"),
        "dataset_id": datasets[0] if datasets else None,
        "flow": _text(run, "flow_name"),
        "url": files["predictions"],
    }


def _dataset_facts(reply: Reply) -> dict[str, Any]:
    dataset = _document(reply, "data_set_description")
    marked = dataset.findall("row_id_attribute", NAMESPACES) + dataset.findall("ignore_attribute", NAMESPACES)
    return {
        "name": _text(dataset, "name"),
        "ignore": [element.text.strip() for element in marked if element.text],
        "url": _text(dataset, "url"),
        "md5": _text(dataset, "md5_checksum").lower(),
    }


def _document(reply: Reply, root: str) -> Element:
    """The reply's XML, which must have this root."""
    if reply.size > MAX_XML_BYTES:
        raise reply.unexpected()
    content = reply.body.read_bytes().strip()
    if content.startswith((b"{", b"[")):
        raise PassingFault(
            "the server answers in JSON, as OpenML's new one does, and reshift reads only the XML of its version 1; "
            "name an address that serves that in openml.server"
        )
    try:
        parsed = ElementTree.fromstring(content)
    except ElementTree.ParseError as error:
        # It arrived whole, so the server wrote it that way: it does not escape some of its users' text.
        if reply.status == 200 and content.endswith(f"</oml:{root}>".encode()):
            raise Refusal(f"its XML is malformed: {error}") from None
        raise reply.unexpected() from None
    name = parsed.tag.partition(f"{{{NAMESPACES['']}}}")[2]
    if name == "error":
        code, message = _text(parsed, "code"), _text(parsed, "message")
        raise ERRORS.get(code, PassingFault)(f"the server says {message!r:.200} (code {code:.10})")
    if reply.status != 200 or name != root:
        raise reply.unexpected()
    return parsed


def _entries(reply: Reply, entry: str) -> list[Element]:
    entries = _document(reply, f"{entry}s").findall(entry, NAMESPACES)
    if not entries:
        raise NoResults("the server sent a list with no entries")
    return entries


def _text(parent: Element, path: str) -> str:
    return parent.findtext(path, "", NAMESPACES).strip()


def _id(parent: Element, path: str) -> int:
    if not (text := _text(parent, path)).isdecimal():
        raise Refusal(f"its XML gives no {path.lstrip('./')}")
    return int(text)


def _count(parent: Element, path: str) -> int:
    try:
        return max(int(float(_text(parent, path))), 0)
    except (ValueError, OverflowError):
        return 0


# This list is never empty.
PROCEDURES = Route("procedures", "estimationprocedure/list", lambda reply: _entries(reply, "estimationprocedure"))
PAGING = "limit/{limit}/offset/{offset}"
TASK_LIST = Route("task list", "task/list/type/1/{}/" + PAGING, _listed_tasks)
RUN_LIST = Route(
    "run list", f"evaluation/list/function/predictive_accuracy/{PAGING}/task/{{}}", _listed_runs, PROCEDURES
)
TASK = Route("task", "task/{}", _task_facts, PROCEDURES)
RUN = Route("run", "run/{}", _run_facts, PROCEDURES)
DESCRIPTION = Route("description", "data/{}", _dataset_facts, PROCEDURES)
PREDICTIONS_FILE = Route("predictions file", "", _require_file)
DATASET_FILE = Route("dataset file", "", _require_file, PREDICTIONS_FILE)
