"""A stand-in for OpenML on the loopback interface, with faults on request."""

import hashlib
import random
import re
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape

import numpy as np

from tests.support.data import classifier_output

WEKA_ESCAPES = str.maketrans({mark: f"\\{mark}" for mark in "'%\\"})


def xml(name, children):
    return f'<oml:{name} xmlns:oml="http://openml.org/openml">{children}</oml:{name}>'


def fields(**values):
    return "".join(f"<oml:{name}>{value}</oml:{name}>" for name, value in values.items())


def arff(columns, rows):
    def quoted(value):
        return f"'{value.translate(WEKA_ESCAPES)}'" if isinstance(value, str) else str(value)

    kinds = {
        name: "numeric" if values is None else "{" + ",".join(map(quoted, values)) + "}"
        for name, values in columns.items()
    }
    header = "".join(f"@attribute {quoted(name)} {kind}\n" for name, kind in kinds.items())
    return "@relation r\n" + header + "@data\n" + "".join(",".join(map(quoted, row)) + "\n" for row in rows)


def error(code, message="No results"):
    return 412, xml("error", fields(code=code, message=message))


# Replies that stand in for the true one.
REPLACEMENTS = {
    "gateway": (504, "Gateway Timeout"),
    "odd error": (500, "<fault>down</fault>"),
    "unavailable": (503, error(111, "Unknown dataset")[1]),
    "bad request": (400, "<html><body>Bad Request</body></html>"),
    "busy": error(107, "Database connection error"),
    "web page": (200, "<html><body>Maintenance</body></html>"),
    "database text": (200, "Database connection error. Usually due to high server load."),
    "limited": (429, "Too many requests"),
    "not found": (404, ""),
    "forbidden": (403, "<html><body>Forbidden</body></html>"),
    "no results": error(542),
    "unknown": error(236, "Unknown run"),
}
# "cut" breaks its promise of a length, "silent cut" makes none, and "short" promises only what it sends.
CUTS = ("cut", "silent cut", "short")
FAULTS = (*REPLACEMENTS, *CUTS, "stall", "hang up", "redirect to a limit")
REDIRECTED = "redirected/"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.path.removeprefix("/api/v1/xml").lstrip("/")
        with server.lock:
            server.requests.append(path)
            server.agents.add(self.headers["User-Agent"])
            server.active += 1
            server.most_active = max(server.most_active, server.active)
            fault = "limited" if path.startswith(REDIRECTED) else server.next_fault(path)
        time.sleep(server.stall if fault == "stall" else 0.002)
        status, body = REPLACEMENTS.get(fault) or server.answer(path)
        with server.lock:
            server.active -= 1
        with suppress(ConnectionError):
            if fault == "redirect to a limit":
                self.send(302, b"", {"Location": f"/{REDIRECTED}{path}", "Content-Length": 0})
            elif fault != "hang up":
                self.send_with_fault(status, body if isinstance(body, bytes) else body.encode(), path, fault)

    def send_with_fault(self, status, body, path, fault):
        sent = body
        if fault in CUTS:
            sent = body[: body.rfind(b"\n", 0, len(body) // 2) + 1 or len(body) // 2]
        # Predictions go out with no charset, which garbles non-ASCII names if they are read as text.
        headers = {"Content-Type": "text/plain" + "; charset=utf-8" * ("predictions" not in path)}
        if fault != "silent cut":
            headers["Content-Length"] = self.server.claimed_sizes.get(path, len(body if fault == "cut" else sent))
        if status in (429, 503) and self.server.retry_after:
            headers["Retry-After"] = self.server.retry_after
        self.send(status, sent, headers)

    def send(self, status, body, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        with self.server.lock:
            self.server.bytes_sent += len(body)
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.address = f"{self.root}/api/v1/xml"
        self.lock, self.active, self.most_active = threading.Lock(), 0, 0
        self.pages, self.claimed_sizes = {}, {}
        self.tasks, self.runs_of, self.labels, self.procedures = {}, {}, {}, {}
        self.page_limit, self.stall, self.retry_after = 1000, 1.5, None
        # By a pattern of paths: a fault that lasts, or a list of faults that strike once each (None spares a request).
        self.faults = {}
        # The share of other requests that meet one of FAULTS at random.
        self.fault_rate, self.random = 0, random.Random(0)
        self.requests, self.agents, self.struck, self.bytes_sent = [], set(), [], 0

    def next_fault(self, path):
        fault = next((fault for pattern, fault in self.faults.items() if re.match(pattern, path)), None)
        if isinstance(fault, list):
            fault = fault.pop(0) if fault else None
        if fault is None and self.random.random() < self.fault_rate:
            fault = self.random.choice(FAULTS)
        if fault:
            self.struck.append(fault)
        return fault

    def answer(self, path):
        if path in self.pages:
            return 200, self.pages[path]
        parts = path.split("/")
        query = dict(zip(parts[2::2], parts[3::2], strict=False))
        page = slice(int(query.get("offset", 0)), int(query.get("offset", 0)) + int(query.get("limit", 1)))
        if path.startswith("task/list"):
            least, most = map(int, query["number_instances"].split(".."))
            listed = [self._task(task, did, rows) for task, (did, rows) in self.tasks.items() if least <= rows <= most][
                page
            ]
            return (200, xml("tasks", "".join(listed))) if listed else error(482)
        if path.startswith("evaluation/list"):
            if int(query["limit"]) > self.page_limit:
                return error(546, "Requested result limit too high")
            common = fields(task_id=query["task"], setup_id=1, flow_id=1, flow_name="f", data_id=1, data_name="d")
            common += fields(function="predictive_accuracy", upload_time="2018-01-01", uploader=1, value=0.5)
            listed = [
                fields(evaluation=fields(run_id=run) + common) for run in self.runs_of.get(int(query["task"]), [])[page]
            ]
            return (200, xml("evaluations", "".join(listed))) if listed else error(542)
        if path.startswith("user/list"):
            return 200, xml("users", fields(user=fields(id=1, username="u")))
        if path == "estimationprocedure/list":
            procedures = (
                fields(estimationprocedure=fields(id=n, ttid=1, name="CV", type="crossvalidation")) for n in (1, 2)
            )
            return 200, xml("estimationprocedures", "".join(procedures))
        if path.startswith("data/features"):
            feature = fields(feature=fields(index=0, name="class", data_type="nominal", nominal_value="a"))
            return 200, xml("data_features", feature)
        codes = {"run": 236, "data": 111, "task": 151}
        return error(codes[parts[0]], f"Unknown {parts[0]}") if parts[0] in codes else (404, "")

    def _task(self, task, did, rows):
        described = fields(
            task_id=task, task_type_id=1, task_type="Supervised Classification", did=did, name="d", status="active"
        )
        described += (
            f'<oml:input name="estimation_procedure">{self.procedures.get(task, 1)}</oml:input>'
            '<oml:input name="target_feature">class</oml:input>'
        )
        described += (
            f'<oml:quality name="NumberOfInstances">{rows}.0</oml:quality>'
            '<oml:quality name="NumberOfClasses">2.0</oml:quality>'
            '<oml:quality name="NumberOfFeatures">3.0</oml:quality>'
        )
        return fields(task=described)

    def add_recorded(self, path, text, **addresses):
        """A recorded reply, with every address in it turned to this server."""
        text = re.sub(r"(<oml:(?:url|\w+_url)>)[^<]*", rf"\1{self.root}/nowhere", text)
        if "file" in addresses:
            text = text.replace(f"<oml:url>{self.root}/nowhere", f"<oml:url>{self.root}/{addresses['file']}")
        self.pages[path] = text

    def add_task(self, task, did, rows, procedure=1, kind="crossvalidation"):
        self.tasks[task], self.procedures[task] = (did, rows), procedure
        source = fields(data_set=fields(data_set_id=did, target_feature="class"))
        parameters = (
            '<oml:parameter name="number_folds">3</oml:parameter><oml:parameter name="number_repeats">1</oml:parameter>'
        )
        splitting = fields(
            estimation_procedure=fields(id=procedure, type=kind, data_splits_url=f"{self.root}/nowhere") + parameters
        )
        inputs = (
            f'<oml:input name="source_data">{source}</oml:input><oml:input '
            f'name="estimation_procedure">{splitting}</oml:input>'
        )
        self.pages[f"task/{task}"] = xml(
            "task", fields(task_id=task, task_type_id=1, task_type="Supervised Classification") + inputs
        )

    def add_dataset(self, did, classes=("won", "lost"), rows=2100, name=None, sparse=False, checksum=True):
        """With one task, whose id is the dataset's."""
        rng = np.random.default_rng(did)
        shares = np.append(0.65, np.full(len(classes) - 1, 0.35 / (len(classes) - 1)))
        probs, labels = classifier_output(rng, shares, rows, 1.6, shares)
        self.labels[did] = classes, labels, probs
        cells = zip(
            range(rows), rng.integers(0, 100, rows) + 40 * labels, np.array(classes)[labels].tolist(), strict=True
        )
        text = arff({"id": None, "x": None, "class": classes}, cells)
        if sparse:
            text = re.sub(r"^(\d+),(\d+),(.*)$", r"{0 \1,1 \2,2 \3}", text, flags=re.MULTILINE)
        self.pages[f"files/dataset-{did}"] = text
        described = fields(
            id=did, name=escape(name or f"data{did}").replace("&", "_").replace(";", "_").replace("/", "_"), version=1
        )
        described += fields(
            format="Sparse_ARFF" if sparse else "ARFF", url=f"{self.root}/files/dataset-{did}", row_id_attribute="id"
        )
        described += fields(md5_checksum=hashlib.md5(text.encode()).hexdigest()) * checksum
        self.pages[f"data/{did}"] = xml("data_set_description", described)
        self.add_task(did, did, rows)

    def rewrite_dataset(self, did, change):
        """`change` takes and gives the file's bytes. The description gets the new checksum."""
        old = self.pages[f"files/dataset-{did}"].encode()
        new = self.pages[f"files/dataset-{did}"] = change(old)
        checksums = hashlib.md5(old).hexdigest(), hashlib.md5(new).hexdigest()
        self.pages[f"data/{did}"] = self.pages[f"data/{did}"].replace(*checksums)

    def add_run(self, run, task, predictions, did=None):
        self.runs_of.setdefault(task, []).append(run)
        names = ["description"] + ["predictions"] * (predictions != "")
        files = "".join(
            fields(file=fields(file_id=1, name=name, url=f"{self.root}/files/{name}-{run}")) for name in names
        )
        described = fields(
            run_id=run, uploader=1, uploader_name="u", task_id=task, task_type="Supervised Classification"
        )
        described += fields(flow_id=1, flow_name="&lt;i&gt;flow", setup_id=1, setup_string="")
        described += fields(input_data=fields(dataset=fields(did=did or self.tasks[task][0])), output_data=files)
        self.pages[f"run/{run}"] = xml("run", described)
        if predictions:
            self.pages[f"files/predictions-{run}"] = predictions

    def predictions(self, did, layout="weka", defect=None, folds=3):
        """With rows and classes in another order than the dataset's."""
        classes, labels, probs = self.labels[did]
        rows = np.random.default_rng(0).permutation(len(labels))
        probs, names = probs[rows].round(6), np.array(classes)
        truth, predicted = names[labels[rows]].tolist(), names[probs.argmax(1)].tolist()
        if defect == "swapped":
            truth, predicted = predicted, truth
        if defect == "shifted":
            truth = np.roll(names, 1)[labels[rows]].tolist()
        probs = {"hard": probs.round(), "mislabelled": np.roll(probs, 1, axis=1), "all zero": 0 * probs}.get(
            defect, probs
        )
        keys = {"repeat": 0 * rows, "fold": np.arange(len(rows)) % folds}
        confidences = {f"confidence.{name}": probs[:, classes.index(name)] for name in sorted(classes)}
        columns = {
            "weka": keys
            | {"sample": 0 * rows, "row_id": rows}
            | confidences
            | {"prediction": predicted, "correct": truth},
            "python": keys
            | {"sample": 0 * rows, "row_id": rows, "prediction": predicted, "correct": truth}
            | confidences,
            "r": keys | {"row_id": rows, "prediction": predicted, "truth": truth} | confidences,
            "2013": {f"{key}_nr": value for key, value in keys.items()}
            | {"rowid": rows, "prediction": predicted}
            | confidences,
        }[layout]
        kinds = {name: classes if isinstance(values, list) else None for name, values in columns.items()}
        return arff(kinds, zip(*(np.asarray(values).tolist() for values in columns.values()), strict=True))


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
