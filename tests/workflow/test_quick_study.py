"""The quick study through real Snakemake, from a wheel that is installed outside the checkout."""

import os
import shutil
import signal
import site
import subprocess
import sys
import time
import venv
from types import SimpleNamespace

import pandas as pd
import pytest

from tests.support.data import ROOT
from tests.support.pipeline import assert_same_tables, command, environment, planned, run

# The tests share one finished study, so they must share a worker.
pytestmark = pytest.mark.xdist_group("quick study")
DATASETS = ["Ecdat/Benefits", "modeldata/hpc_data", "mlmRev/Hsb82"]
AFTER_SCORES = {"gather_points", "score_readings", "judge_thesis", "draw_thesis", "write_report"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study") / "a 'b' c"
    folder.mkdir()
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "-o", folder / "dist", ROOT], check=True, capture_output=True
    )
    home = folder.parent / "env"
    venv.create(home, symlinks=True)
    python = home / "bin" / "python"
    install = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        "--no-index",
        *(folder / "dist").glob("*.whl"),
    ]
    subprocess.run(install, check=True, capture_output=True, env=environment())
    # The dependencies are borrowed. A folder named in a .pth file does not bring the editable install along.
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    run(folder, python=python)
    return SimpleNamespace(
        folder=folder, python=python, package=packages / "reshift", results=folder / "results" / "quick"
    )


def test_it_makes_everything(study):
    for number in range(1, 23):
        assert (study.results / f"figures/figure_{number:02d}.png").read_bytes().startswith(b"\x89PNG")
        assert (study.results / f"figures/figure_{number:02d}.pdf").read_bytes().startswith(b"%PDF")
    points = pd.read_parquet(study.results / "thesis/points.parquet")
    named = "dataset model fold shifts rate shift_size n error adjuster brier_before brier log_loss_before log_loss"
    assert (
        set(named.split()) <= set(points) and set(points["dataset"]) == set(DATASETS) and points.notna().all(axis=None)
    )
    claims = pd.read_csv(study.results / "claims.csv")
    assert claims.columns.tolist() == ["claim", "estimate", "low", "high", "verdict"] and len(claims) == 17 + 6
    assert "not the OpenML runs" in (study.results / "report.html").read_text(encoding="utf-8")


def test_the_installed_command_adjusts(study):
    line = [study.python.with_name("reshift"), "adjust", "-", "--column", "p", "--prior", "50%"]
    assert (
        subprocess.check_output(line, input="p\n0.125\n0.375\n", text=True, cwd=study.folder, env=environment())
        == "p\n0.375\n0.625\n"
    )


@pytest.mark.parametrize(
    ("change", "rules"),
    [
        ({}, set()),
        ({"scores": {"log_floor": 1e-6}}, {"score_dataset", *AFTER_SCORES}),
        ({"analysis": {"thirds": "overall"}}, {"judge_thesis", "draw_thesis", "write_report"}),
        (
            {"robustness": {"tolerances": [0.03]}},
            {"test_robustness", "summarise_robustness", "draw_robustness", "write_report"},
        ),
        (
            {"label_shift": {"fits": "converged"}},
            {"run_trials", "judge_label_shift", "draw_label_shift", "write_report"},
        ),
        ({"openml": {"folds": 7}}, set()),
    ],
)
def test_a_key_reruns_what_depends_on_it_and_nothing_else(study, change, rules):
    assert set(planned(study.folder, python=study.python, **change)) == rules


@pytest.mark.parametrize(
    ("module", "rules"),
    [
        ("figures/violins.py", {"draw_thesis"}),
        ("core/solver.py", {"score_dataset", "gather_points", "draw_thesis", "draw_theory"}),
        ("studies/thesis/shifts.py", {"shift_dataset", "score_dataset", "gather_points", "draw_thesis"}),
    ],
)
def test_code_reruns_what_depends_on_it_and_nothing_else(study, module, rules):
    path = study.package / module
    original = path.read_bytes()
    path.write_bytes(original + b"# changed\n")
    try:
        assert set(planned(study.folder, "figures", python=study.python)) == rules
    finally:
        path.write_bytes(original)


def test_redrawing_recomputes_nothing(study):
    assert planned(study.folder, "figures", "--forcerun", "draw_thesis", python=study.python) == {"draw_thesis": 1}


def test_a_bad_key_stops_at_once(study):
    said = run(study.folder, "--config", "shifts={rates: [1.5]}", python=study.python, fails=True)
    assert "config key shifts.rates" in said and "Traceback" not in said


def test_adding_a_dataset_changes_no_other_rows_at_any_core_count(study, tmp_path):
    run(tmp_path, "scores", "--cores", "1", corpus={"datasets": DATASETS[1:2]})
    every, alone = (
        pd.read_parquet(folder / "results/quick/thesis/points.parquet") for folder in (study.folder, tmp_path)
    )
    pd.testing.assert_frame_equal(
        alone, every[every["dataset"] == DATASETS[1]].reset_index(drop=True), check_exact=True
    )
    assert planned(tmp_path, "scores") == {"make_folds": 2, "shift_dataset": 2, "score_dataset": 2, "gather_points": 1}


def test_a_run_killed_in_each_stage_finishes_with_the_same_tables(study, tmp_path):
    logs = tmp_path / "results/quick/logs"
    for stage in ("folds/*", "shifts/*", "scores/*", "thesis_figures.log"):
        process = subprocess.Popen(
            command(tmp_path, "figures"),
            cwd=tmp_path,
            env=environment(),
            start_new_session=True,
            stderr=subprocess.DEVNULL,
        )
        while not any(logs.glob(stage)):
            assert process.poll() is None
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        run(tmp_path, "--unlock")
    run(tmp_path, "figures")
    assert_same_tables(tmp_path / "results/quick", study.results)
    assert (tmp_path / "results/quick/figures/figure_21.png").read_bytes() == (
        study.results / "figures/figure_21.png"
    ).read_bytes()


def test_results_without_their_records_are_not_trusted_until_vouched_for(study, tmp_path):
    shutil.copytree(study.results, tmp_path / "results/quick")
    assert "may be stale" in run(tmp_path, "scores", fails=True)
    run(tmp_path, "scores", "--touch", "--forceall")
    assert planned(tmp_path, "scores") == {}
    assert planned(tmp_path, "scores", scores={"log_floor": 1e-6}) == {"score_dataset": 3, "gather_points": 1}
