"""The quick study through real Snakemake, from a wheel that is installed outside the checkout."""

import os
import shutil
import signal
import site
import subprocess
import sys
import time
import venv
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from tests.support.data import ROOT
from tests.support.pipeline import assert_same_tables, command, environment, planned, run

# The tests share one finished study, so they must share a worker.
pytestmark = pytest.mark.xdist_group("quick study")
DATASETS = ["Ecdat/Benefits", "modeldata/hpc_data", "mlmRev/Hsb82", "uci/abalone"]
REPORT = {"record_provenance", "write_report"}
DRAWN = {"draw_choices", "draw_thesis", "draw_for_phones", "draw_harm", "draw_filters"}
AFTER_ANALYSIS = {"judge_thesis", "explain_thesis", *DRAWN, *REPORT}
AFTER_SCORES = {"gather_points", "rank_adjusters", "draw_leaderboard", "score_readings", *AFTER_ANALYSIS}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study") / "a 'b' c"
    folder.mkdir()
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "-o", folder / "dist", ROOT], check=True, capture_output=True
    )
    home = folder.parent / "My Projects" / "env"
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
    subprocess.run(install, check=True, capture_output=True, env=environment(python))
    # The dependencies are borrowed. A folder named in a .pth file does not bring the editable install along.
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    said = run(folder, python=python)
    return SimpleNamespace(
        said=said, folder=folder, python=python, package=packages / "reshift", results=folder / "results" / "quick"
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
    assert " ".join(claims) == "claim estimate low high verdict statement test depends_on" and len(claims) == 19 + 6
    assert {"safe-bga-brier", "safe-bga-log"} < set(pd.read_csv(study.results / "leaderboard.csv")["adjuster"])
    for picture in study.results.rglob("figures/*.png"):
        assert picture.with_suffix(".svg").exists() and len(pd.read_csv(picture.with_suffix(".csv")).columns) > 1
    assert r"\begin{tabular}" in (study.results / "tables/leaderboard.tex").read_text()
    assert "Figure 21" in (study.results / "report.html").read_text(encoding="utf-8")


def test_a_trial_shows_no_verdict_and_no_advice(study):
    assert set(pd.read_csv(study.results / "claims.csv")["verdict"]) == {"withheld"}
    assert not list(study.results.rglob("advice.*"))


def test_a_run_ends_with_its_findings_and_little_else(study):
    assert len(study.said.splitlines()) < 40 and "jobs are done" in study.said and "trial run" in study.said
    again = run(study.folder, python=study.python)
    assert "Nothing to be done" in again and again.count("The report: results/quick/report.html") == 1
    only_scores = run(study.folder, "scores", python=study.python)
    assert "The report" not in only_scores
    assert "Building DAG" in run(study.folder, "scores", "--snakemake-output", python=study.python)


def test_the_installed_command_adjusts(study):
    line = [study.python.with_name("reshift"), "adjust", "-", "--column", "p", "--prior", "50%"]
    line += ["--loss", "brier"]
    assert (
        subprocess.check_output(
            line, input="p\n0.125\n0.375\n", text=True, cwd=study.folder, env=environment(study.python)
        )
        == "p\n0.375\n0.625\n"
    )


@pytest.mark.parametrize(
    ("change", "rules"),
    [
        ({"scores": {"log_floor": 1e-6}}, {"score_dataset", *AFTER_SCORES}),
        ({"analysis": {"thirds": "overall"}}, AFTER_ANALYSIS),
        (
            {"scores": {"adjusters": ["ppa", "safe-bga-log", "safe-bga-brier"]}, "studies": ["robustness"]},
            REPORT,
        ),
        (
            {"robustness": {"tolerances": [0.03]}},
            {"test_robustness", "summarise_robustness", "draw_robustness", *REPORT},
        ),
        (
            {"label_shift": {"fits": "converged"}},
            {"run_trials", "judge_label_shift", "draw_label_shift", *REPORT},
        ),
        ({"openml": {"folds": 7}}, set()),
    ],
)
def test_a_key_reruns_what_depends_on_it_and_nothing_else(study, change, rules):
    assert set(planned(study.folder, python=study.python, **change)) == rules


@pytest.mark.parametrize(
    ("module", "rules"),
    [
        ("studies/thesis/figures/violins.py", {"draw_thesis"}),
        ("core/adjust/adjusters.py", {"score_dataset", "gather_points", "draw_thesis", "draw_theory"}),
        ("studies/thesis/shifts.py", {"shift_dataset", "score_dataset", "gather_points", "draw_thesis"}),
    ],
)
def test_code_reruns_what_depends_on_it_and_nothing_else(study, module, rules):
    path = study.package / module
    original = path.read_bytes()
    path.write_bytes(original + b"CHANGED = True\n")
    try:
        assert set(planned(study.folder, "figures", python=study.python)) == rules
    finally:
        path.write_bytes(original)


def test_redrawing_recomputes_nothing(study):
    assert planned(study.folder, "figures", "--forcerun", "draw_thesis", python=study.python) == {"draw_thesis": 1}


def test_a_bad_key_stops_at_once(study):
    said = run(study.folder, "--config", "shifts={rates: [1.5]}", python=study.python, fails=True)
    assert "error: config key shifts.rates" in said and "Traceback" not in said and "common.smk" not in said


def test_adding_a_dataset_changes_no_other_rows_at_any_core_count(study, tmp_path):
    # Without hooks there is no job server either.
    run(tmp_path, "scores", "--cores", "1", "--no-hooks", corpus={"datasets": DATASETS[1:2]})
    every, alone = (
        pd.read_parquet(folder / "results/quick/thesis/points.parquet") for folder in (study.folder, tmp_path)
    )
    pd.testing.assert_frame_equal(
        alone, every[every["dataset"] == DATASETS[1]].reset_index(drop=True), check_exact=True
    )
    assert planned(tmp_path, "scores") == {"make_folds": 3, "shift_dataset": 3, "score_dataset": 3, "gather_points": 1}


def test_a_run_killed_in_each_stage_finishes_with_the_same_tables(study, tmp_path):
    logs, figure = tmp_path / "results/quick/logs", "results/quick/figures/figure_21.png"
    for stage in ("folds/*", "shift_dataset/*", "score_dataset/*", "draw_thesis.log"):
        process = subprocess.Popen(
            command(tmp_path, figure),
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
    summaries = ["judge_thesis", "explain_thesis", "rank_adjusters"]
    summaries += ["judge_label_shift", "summarise_robustness", "summarise_natural"]
    run(tmp_path, figure, *summaries)
    assert_same_tables(tmp_path / "results/quick", study.results)
    assert (tmp_path / "results/quick/figures/figure_21.png").read_bytes() == (
        study.results / "figures/figure_21.png"
    ).read_bytes()


def test_results_without_their_records_are_refused_and_kept(study, tmp_path):
    results = shutil.copytree(study.results, tmp_path / "results/quick")
    assert "digraph" in run(tmp_path, "scores", "--dag")
    said = run(tmp_path, "scores", "--forcerun", "gather_points", fails=True)
    assert "may be stale" in said and len(said.splitlines()) == 1
    assert_same_tables(results, study.results)
    run(tmp_path, "folds", "--forceall")
    assert "Nothing to be done" in run(tmp_path, "folds")
    # The others follow from the new folds, so they are made anew too.
    assert planned(tmp_path, "scores") == {"shift_dataset": 4, "score_dataset": 4, "gather_points": 1}
    # The records are not those of an earlier folder that is put back.
    shutil.copytree(study.results, results, dirs_exist_ok=True)
    assert "may be stale" in run(tmp_path, "folds", fails=True)
    run(tmp_path, str(min((results / "folds").iterdir()).relative_to(tmp_path)), "--forceall")
    assert "may be stale" in run(tmp_path, "folds", fails=True)


def test_the_target_thesis_makes_nothing_of_the_other_studies(tmp_path):
    rules = set(planned(tmp_path, "thesis"))
    assert {"gather_points", "judge_thesis", "draw_theory", "draw_thesis"} < rules
    assert not [rule for rule in rules for word in ("natural", "robust", "logits", "heiser", "report") if word in rule]


def test_snakemakes_own_report_holds_the_results(study):
    run(study.folder, "--report", "review.zip", python=study.python)
    names = {Path(name).name for name in zipfile.ZipFile(study.folder / "review.zip").namelist()}
    assert {"figure_01.png", "figure_21.png", "ranking.png", "claims.csv", "leaderboard.tex", "provenance.json"} < names


def test_one_figure_is_redrawn_alone_and_kept(study):
    target = "results/quick/figures/redrawn/figure_21.svg"
    assert planned(study.folder, "figures", "results/quick/figures/figure_21.svg", python=study.python) == {}
    run(study.folder, target, "--config", "figures={width: 3.5}", python=study.python)
    assert 'width="252pt"' in (study.folder / target).read_text()
    assert {path.stem for path in (study.folder / target).parent.iterdir()} == {"figure_21"}
    assert planned(study.folder, python=study.python) == {}
