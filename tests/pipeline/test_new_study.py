"""Adding a study touches its folder, its rule file and one list."""

import json
import shutil
import subprocess
import sys

from tests.support.data import ROOT
from tests.support.pipeline import environment


def test_a_new_study_reaches_the_report(tmp_path):
    for folder in ("src", "scripts", "workflow", "profiles"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for file in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / file, tmp_path)
    folder = shutil.copytree(ROOT / "examples/dice", tmp_path / "src/reshift/studies/dice")
    shutil.move(folder / "dice.smk", tmp_path / "workflow/rules")
    with folder.with_name("listing.py").open("a") as listing:
        listing.write("from reshift.studies.dice.study import DiceStudy\nSTUDIES += (DiceStudy,)\n")

    command = [sys.executable, "-m", "reshift", "run", "--config", "studies=[dice]", "dice={throws: 3}"]
    subprocess.run(command, cwd=tmp_path, env=environment() | {"PYTHONPATH": str(tmp_path / "src")}, check=True)
    assert "216 outcomes" in (tmp_path / "results/report.html").read_text(encoding="utf-8")
    assert (tmp_path / "results/dice/totals.png").exists()
    assert json.loads((tmp_path / "results/provenance.json").read_bytes())["config"]["dice"]["sides"] == 6
