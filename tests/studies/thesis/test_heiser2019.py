"""The author's rows: fetching them, reading them, and judging the claims on them."""

import gzip
import hashlib
import io
import re
import threading
import zipfile
from collections import defaultdict
from contextlib import nullcontext
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml

from reshift.core.errors import InputError
from reshift.pipeline.fetching import download
from reshift.pipeline.report.page import render
from reshift.pipeline.stored.results import read_results, write_results
from reshift.studies.listing import STUDIES
from reshift.studies.thesis.heiser2019.authors_code import count_signs
from reshift.studies.thesis.heiser2019.authors_rows import as_points, judge_rows
from reshift.studies.thesis.heiser2019.data import obtain_rows, read_rows
from tests.support.data import ROOT, settings


def made_up_table():
    """In the author's columns. BGA-Brier gains 20% on three sound tasks, and 60% on one that is not."""
    rows = []
    kinds = [(0.3, 0, 0), (0, 0.3, 0), (0, 0, 0.3), (0.2, 0.3, 0.4)]
    for task, (place, rates), error in product(range(4), enumerate(kinds), [-0.08, 0, 0.01, 0.02, 0.04, 0.08]):
        new = np.array([0.5 - place / 10, 0.5 + place / 10])
        row = {"name": f"../predictions/{task}_{task + 70}_1", "error_amount": error, "preshift_BS": 0.5 + task // 3}
        row |= {"preshift_num_of_instances": 1000, "postshift_num_of_instances": 700}
        row |= dict(
            zip(
                ["under_sampled_class_amount", "under_sampled_covariate_amount", "flip_class_amount"],
                rates,
                strict=True,
            )
        )
        row |= {"preshift_pi": "[0.7 0.3]", "postshift_pi": str(new), "estimated_pi": str(new)}
        mean = "[0.6 0.4]" if task == 0 or place else "[0.5 0.5]"
        row |= {f"postshift_{name}_expected_prediction": mean for name in ("unadj", "PPS_adj")}
        losses = {
            "unadj": 1,
            "add_adj": 1.9 if error < 0 else 0.4 if task == 3 else 0.8,
            "mul_adj": 0.85,
            "pps_adj": 0.9,
        }
        rows.append(row | {f"postshift_{name}_{loss}": losses[name] for name in losses for loss in ("BS", "LL")})
    return pd.DataFrame(rows).to_csv().encode()


def zipped(table, member="code/make_comparative_plots/final_results.csv"):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member, table)
    return stream.getvalue()


TABLE = made_up_table()
ZIP = zipped(TABLE)


def obtained(downloads, **keys):
    return obtain_rows(settings(heiser2019=keys).heiser2019, downloads)


def from_folder(folder, name, content):
    (folder / name).write_bytes(content)
    return obtained(folder / "unused", folder=str(folder))


@pytest.fixture(autouse=True)
def made_up_rows_pass(request, monkeypatch):
    if "shared" not in request.fixturenames:
        monkeypatch.setattr("reshift.studies.thesis.heiser2019.data.require_published", lambda *_: None)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder, and the keys that download its code.zip from loopback."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(download, "FIRST_WAIT", 0.0001)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/code.zip"
        yield tmp_path, {"address": address, "sha256": hashlib.sha256(ZIP).hexdigest()}
        server.shutdown()


def test_a_download_is_checked_and_kept(served):
    folder, keys = served
    (folder / "code.zip").write_bytes(ZIP)
    assert len(obtained(folder / "downloads", **keys)) == 96
    (folder / "code.zip").unlink()
    assert len(obtained(folder / "downloads", **keys)) == 96


@pytest.mark.parametrize("content", [None, ZIP[:-9], zipped(TABLE.replace(b"0.85", b"0.75"))])
def test_a_missing_or_damaged_download_names_the_key_for_a_local_copy(served, content):
    folder, keys = served
    if content:
        (folder / "code.zip").write_bytes(content)
    with pytest.raises(InputError, match=r"could not be downloaded.*heiser2019\.folder"):
        obtained(folder / "downloads", **keys)
    assert not list((folder / "downloads").iterdir())


@pytest.mark.parametrize(
    ("name", "content"),
    [("code.zip", ZIP), ("final_results.csv", TABLE), ("final_results.csv.gz", gzip.compress(TABLE))],
)
def test_a_local_copy_in_any_form(tmp_path, name, content):
    points = as_points(from_folder(tmp_path, name, content), "all")
    assert len(points) == 3 * 80
    sizes = points.groupby("shifts")["shift_size"].first().to_dict()
    assert sizes == pytest.approx({"prior": 0.04, "covariate": 0.09, "concept": 0.16, "covariate+prior+concept": 0.25})


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("other.csv", TABLE, "holds no code.zip"),
        ("code.zip", ZIP[:-30], "not a zip"),
        ("code.zip", zipped(TABLE, "other.csv"), "holds no code/"),
        ("final_results.csv.gz", gzip.compress(TABLE)[:-30], "damaged"),
        ("final_results.csv", TABLE[:-30], "row 97 has 15 cells"),
        ("final_results.csv", TABLE.replace(b"preshift_BS", b"x"), "no column 'preshift_BS'"),
        ("final_results.csv", b"", "damaged"),
        ("final_results.csv", TABLE.decode().encode("utf-16"), "not utf-8 text"),
    ],
    ids=range(8),
)
def test_a_bad_local_copy_names_the_cause_and_the_key(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause) as error:
        from_folder(tmp_path, name, content)
    assert "heiser2019.folder" in str(error.value) and "--" not in str(error.value)


@pytest.mark.parametrize(
    ("change", "refused"),
    [
        (lambda table: table.sample(frac=1, random_state=0), False),
        (lambda table: table.round(2), True),
        (lambda table: table.assign(postshift_pi=table["preshift_pi"]), True),
        (lambda table: pd.concat([table, table[:1]]), True),
        (lambda table: table.assign(name=table["name"].mask(table.index == 3, "no numbers")), True),
    ],
    ids=["shuffled", "rounded", "other shares", "a row twice", "a bad name"],
)
def test_a_copy_with_other_numbers_than_the_published_is_refused(shared, tmp_path, change, refused):
    table = pd.read_csv(shared / "heiser2019/final_results.csv.gz")
    copy = change(table)
    with pytest.raises(InputError, match="does not hold the published numbers") if refused else nullcontext():
        from_folder(tmp_path, "final_results.csv", copy.to_csv(index=False, float_format="%.15g").encode())


def test_claims_take_errors_of_0_and_above_and_no_filter(tmp_path):
    claims = judge_rows(from_folder(tmp_path, "code.zip", ZIP), settings().analysis, 100, 0)[0].set_index(
        ["rows", "claim"]
    )
    assert len(claims) == 4 * 19 and "5 errors × 3 thirds" in claims.loc[("all", "F1"), "test"]
    assert claims.loc[[("all", "F2"), ("sound", "F2"), ("sound", "F1")], "estimate"].tolist() == pytest.approx(
        [0.2, 0.1, 0.1]
    )
    assert "in place of" not in claims.loc[("all", "A"), "test"] and "not tested" not in set(claims["verdict"])


def test_the_report_gives_each_claim_on_them_and_says_how_they_were_made(tmp_path):
    rows, chosen = from_folder(tmp_path, "code.zip", ZIP), settings(studies=["heiser2019"])
    write_results(tmp_path / "claims.parquet", judge_rows(rows, chosen.analysis, 100, 0)[0])
    stored = {"heiser2019/claims": read_results(tmp_path / "claims.parquet"), "heiser2019/signs": count_signs(rows)}
    page = render(
        SimpleNamespace(
            config=chosen.model_dump(),
            table=stored.get,
            has=stored.__contains__,
            shows="heiser2019".__eq__,
            chapters=(chapters := {study.name: study.chapter() for study in STUDIES}),
            shown={"heiser2019": chapters["heiser2019"]},
            is_trial=False,
            image=str.encode,
            provenance=defaultdict(dict),
        )
    )
    assert "BGA-Brier gains 30.0%, PPA-mean 10.0%" in page and "BGA-Brier gains 20.0%, PPA-mean 10.0%" in page
    assert not re.search(r"(beats|%,) PPA(?!-mean)", page)
    assert (
        "there are 80 cases of 4 tasks. The 60 sound ones" in page
        and "predictors are 1 of the 4 runs" in page
        and "25% of all folds" in page
    )
    assert page.count("(left) and PPA-mean (right)") == 2 * 2 * 4


def test_the_published_rows(shared):
    rows = read_rows(shared / "heiser2019/final_results.csv.gz")
    claims = judge_rows(rows, settings().analysis, 100, 0)[0].set_index(["rows", "claim"])
    for subset, points, effects in (
        ("all", 8674, [0.005, 0.039, 0.038]),
        ("sound", 4235, [0.013, -0.001, 0.008]),
    ):
        assert claims.loc[subset].loc[["A", "C-brier", "F2"], "estimate"].tolist() == pytest.approx(effects, abs=0.001)
        assert set(claims.loc[subset, "points"]) == {points}
    signs = count_signs(rows).set_index("sign")
    assert signs.loc[["split_runs", "unshifted"]].to_numpy().tolist() == [[19, 46], [269, 455]]
    shares = (signs["seen"] / signs["of"]).round(2)
    assert shares[["poor_folds", "largest_class_grows", "class_emptied"]].tolist() == [0.47, 0.98, 0.42]
    overlay = yaml.safe_load((ROOT / "workflow/heiser2019.yaml").read_text())
    assert settings(**overlay).openml.runs == sorted(set(rows["run"].astype(int)))
