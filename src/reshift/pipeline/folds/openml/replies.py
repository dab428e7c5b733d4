"""What one reply of OpenML means: facts, a refusal, or a fault that may pass."""

from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from reshift.core.errors import InputError
from reshift.pipeline.fetching.download import PassingFault, Reply

# No such dataset, private dataset, no dataset file, no such task or task type, no such run.
ABSENT_CODES = {"111", "112", "113", "151", "152", "236"}
# Of tasks, runs and evaluations.
NO_RESULTS_CODES = {"482", "512", "542"}
PAGE_TOO_LARGE_CODE = "546"
MAX_XML_BYTES = 100_000_000
ONLY_JSON = (
    "the server answers in JSON, as OpenML's new one does, and reshift reads only the XML of its version 1; "
    "name an address that serves that in openml.server"
)
NAMESPACES = {"": "http://openml.org/openml"}


class Refusal(InputError):
    """The server does not give the item. That may hold for good, but an outage looks the same."""


class NoResults(Refusal):
    """A list is empty, or the server's database failed."""


class PageTooLarge(Exception):
    """The server lists fewer entries at once than were asked for."""


class ListedTask(NamedTuple):
    """Sizes are 0 where the server has not measured them."""

    task_id: int
    dataset_id: int
    target: str
    rows: int
    features: int
    classes: int
    sparse: bool
    # The id of the way in which it splits the rows.
    procedure: int = 0


def document(reply: Reply, root: str) -> Element:
    """The reply's XML, which must have this root."""
    if reply.size > MAX_XML_BYTES:
        raise reply.unexpected()
    content = reply.body.read_bytes().strip()
    if content.startswith((b"{", b"[")):
        raise PassingFault(ONLY_JSON)
    try:
        parsed = ElementTree.fromstring(content)
    except ElementTree.ParseError as error:
        # It arrived whole, so the server wrote it that way: it does not escape some of its users' text.
        if reply.status == 200 and content.endswith(f"</oml:{root}>".encode()):
            raise Refusal(f"its XML is malformed: {error}") from None
        raise reply.unexpected() from None
    if parsed.tag == _tag("error"):
        raise _meaning_of_error(_text(parsed, "code"), _text(parsed, "message"))
    if reply.status != 200 or parsed.tag != _tag(root):
        raise reply.unexpected()
    return parsed


def require_file(reply: Reply) -> None:
    if reply.status in (401, 403, 404, 410, 451):
        raise Refusal(f"the server does not give its file (HTTP {reply.status})")
    if reply.status == 200 and reply.start().startswith((b"%", b"@")):
        return
    if b"<oml:error" in reply.start():
        try:
            document(reply, "error")
        except Refusal as refusal:
            raise Refusal(f"of its file, {refusal}") from None
    is_error_page = reply.start().startswith(b"<") or b"database" in reply.start().lower()
    if reply.status != 200 or is_error_page:
        raise reply.unexpected()
    raise damaged(reply, "its file is not ARFF")


def damaged(reply: Reply, problem: object) -> Exception:
    """The size is named so that two cuts at different places do not pass for one lasting fault."""
    kind = Refusal if reply.delimited else PassingFault
    return kind(f"{problem} ({reply.size:,} bytes)")


def listed_tasks(reply: Reply) -> list[ListedTask]:
    return [
        ListedTask(
            _number(task, "task_id"),
            _number(task, "did"),
            _text(task, "input[@name='target_feature']"),
            _quality(task, "NumberOfInstances"),
            _quality(task, "NumberOfFeatures"),
            _quality(task, "NumberOfClasses"),
            "sparse" in _text(task, "format").lower(),
            _procedure(task),
        )
        for task in _entries(reply, "tasks", "task")
    ]


def listed_runs(reply: Reply) -> list[int]:
    return [_number(evaluation, "run_id") for evaluation in _entries(reply, "evaluations", "evaluation")]


def task_facts(reply: Reply) -> dict[str, Any]:
    task = document(reply, "task")
    if (kind := _text(task, "task_type")) != "Supervised Classification":
        raise InputError(f"its task is not supervised classification, but {kind}")
    return {
        "dataset_id": _number(task, ".//data_set_id"),
        "target": _text(task, ".//target_feature"),
        "procedure": _text(task, ".//estimation_procedure/type"),
    }


def run_facts(reply: Reply) -> dict[str, Any]:
    """Some runs name no dataset, and leave that to their task."""
    run = document(reply, "run")
    datasets = [_number(dataset, "did") for dataset in run.findall("input_data/dataset", NAMESPACES)]
    if len(datasets) > 1:
        raise InputError("the run names several input datasets")
    files = {_text(file, "name"): _text(file, "url") for file in run.findall("output_data/file", NAMESPACES)}
    if not files.get("predictions"):
        raise Refusal("the run names no predictions file")
    return {
        "task_id": _number(run, "task_id"),
        "dataset_id": datasets[0] if datasets else None,
        "flow": _text(run, "flow_name"),
        "url": files["predictions"],
    }


def dataset_facts(reply: Reply) -> dict[str, Any]:
    dataset = document(reply, "data_set_description")
    marked = dataset.findall("row_id_attribute", NAMESPACES) + dataset.findall("ignore_attribute", NAMESPACES)
    return {
        "name": _text(dataset, "name"),
        "ignore": [element.text.strip() for element in marked if element.text],
        "url": _text(dataset, "url"),
        "md5": _text(dataset, "md5_checksum").lower(),
    }


def _meaning_of_error(code: str, message: str) -> Exception:
    said = f"the server says {message!r:.200} (code {code:.10})"
    if code == PAGE_TOO_LARGE_CODE:
        return PageTooLarge(said)
    if code in NO_RESULTS_CODES:
        return NoResults(said)
    return Refusal(said) if code in ABSENT_CODES else PassingFault(said)


def _entries(reply: Reply, root: str, entry: str) -> list[Element]:
    entries = document(reply, root).findall(entry, NAMESPACES)
    if not entries:
        raise NoResults("the server sent a list with no entries")
    return entries


def _tag(name: str) -> str:
    return f"{{{NAMESPACES['']}}}{name}"


def _text(parent: Element, path: str) -> str:
    return parent.findtext(path, "", NAMESPACES).strip()


def _number(parent: Element, path: str) -> int:
    try:
        return int(_text(parent, path))
    except ValueError:
        raise Refusal(f"its XML gives no {path.lstrip('./')}") from None


def _procedure(task: Element) -> int:
    listed = _text(task, "input[@name='estimation_procedure']")
    return int(listed) if listed.isdecimal() else 0


def _quality(task: Element, name: str) -> int:
    try:
        return max(int(float(_text(task, f"quality[@name='{name}']"))), 0)
    except (ValueError, OverflowError):
        return 0
