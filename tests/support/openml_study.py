"""Filling the stand-in for OpenML, and selecting from it."""

import re

import pandas as pd

from reshift.pipeline.folds.openml.folds import stored_dataset
from reshift.pipeline.folds.openml.manifest import read_manifest
from reshift.pipeline.folds.openml.steps import list_tasks, select_runs
from tests.support.data import settings


def openml_settings(server, **keys):
    return settings(openml={"server": server.address, "tries": 1, "timeout": 20} | keys).openml


def selecting(server, folder):
    """A function that lists and selects, and returns the datasets and the reasons for skipping."""

    def select(manifest=None, seed=1, **keys):
        chosen = openml_settings(server, manifest=manifest and str(manifest), **keys)
        config, tasks = {"openml": dict(chosen)}, [] if manifest or chosen.runs else [folder / "tasks"]
        if tasks:
            list_tasks(config, *tasks)
        select_runs(config, seed, folder / "store", tasks, folder / "manifest", folder / "skipped.csv")
        datasets = [stored_dataset(folder / "store", entry) for entry in read_manifest(folder / "manifest")]
        return datasets, pd.read_csv(folder / "skipped.csv")

    return select


def fetched(server, kind):
    return [path for path in server.requests if path.startswith(f"files/{kind}")]


def stock(server, datasets=4, runs=3, folds=3):
    for did in range(1, datasets + 1):
        server.add_dataset(did)
        predictions = server.predictions(did, folds=folds)
        for run in range(runs):
            server.add_run(100 * did + run, did, predictions)


def with_date_and_comments(content):
    header, rows = content.split(b"@data\n")
    header = header.replace(b"'x' numeric", b"'x' numeric % in metres")
    header += b"@attribute day date 'yyyy-MM-dd HH:mm' % when it was seen\n"
    return header + b"@data\n" + rows.replace(b"\n", b",'2020-02-29 10:00'\n")


def with_empty_columns(count):
    """For a sparse file, whose rows need not mention them."""
    columns = "".join(f"@attribute w{number} numeric\n" for number in range(count)).encode()
    return lambda content: content.replace(b"@data\n", columns + b"@data\n")


def add_oddities(server, first, folds=3):
    """Datasets from the id `first` on, each odd for good in one way.

    Returns, by dataset, a part of the reason for which something is skipped, or None if it must be read.
    """
    pages, expected = server.pages, {}

    def add(reason, **keys):
        did = first + len(expected)
        expected[did] = reason
        server.add_dataset(did, **keys)
        server.add_run(100 * did, did, server.predictions(did, folds=folds))
        return did

    del pages[f"files/dataset-{add('HTTP 404')}"]
    server.faults[f"files/dataset-{add('HTTP 403')}$"] = "forbidden"
    server.rewrite_dataset(add("not UTF-8"), lambda content: b"% caf\xe9\n" + content)
    server.claimed_sizes[f"files/dataset-{add('too large')}"] = 3_000_000_000
    pages[f"files/dataset-{add('checksum')}"] += "\n"
    short = add("2,100 of 2,200 rows", checksum=False)
    server.tasks[short] = short, 2200
    server.rewrite_dataset(add("not valid ARFF"), lambda content: content + b"1,2\n")
    del pages[f"data/{add('Unknown data')}"]
    server.runs_of[add("no evaluated run")] = []
    for route, reason in (
        (f"run/{100 * add('XML is malformed')}", "a < b"),
        (f"data/{add('XML is malformed')}", "R&D"),
    ):
        pages[route] = re.sub("(?=</oml:[a-z_]+>$)", f"<oml:details>{reason}</oml:details>", pages[route])
    del pages[f"run/{100 * add('Unknown run')}"]
    del pages[f"files/predictions-{100 * add('HTTP 404')}"]
    pages[f"files/predictions-{100 * add('not ARFF')}"] = "row,prediction\n1,won\n"
    server.faults[f"files/predictions-{100 * add('HTTP 500')}$"] = "odd error"
    server.faults[f"files/predictions-{100 * add('HTTP 400')}$"] = "bad request"
    server.faults[f"run/{100 * add('HTTP 500')}$"] = "odd error"
    add(None, classes=("50%", "'(-inf-5]'", "a\\b"))
    server.rewrite_dataset(add(None), with_date_and_comments)
    server.rewrite_dataset(add(None, sparse=True), with_empty_columns(30_000))
    route = f"run/{100 * add(None)}"
    pages[route] = re.sub("<oml:input_data>.*</oml:input_data>", "", pages[route])
    return expected
