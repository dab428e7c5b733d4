"""Adding a study touches its folder, its rule file and one list."""

import json
import shutil
import subprocess
import sys

from tests.support.data import ROOT
from tests.support.pipeline import environment

STUDY = """
from pathlib import Path
from reshift.pipeline.schema import Count, Section
from reshift.pipeline.study import Chapter, Study

class Dice(Section):
    sides: Count = 6
    throws: Count = 2

class DiceStudy(Study):
    name = "dice"
    sections = {name: Dice}

    @staticmethod
    def chapter():
        return Chapter(title="Dice", folder=Path(__file__).parent, names={})
"""
SCRIPT = """
from pathlib import Path
from reshift.pipeline.scripting import run_script
from reshift.studies.dice.study import Dice

def count_outcomes(table: Path, dice: Dice) -> None:
    table.write_text(f"outcomes\\n{dice.sides ** dice.throws}\\n")

run_script(globals())
"""
RULES = """
rule count_outcomes:
    output:
        table=OUT / "dice/outcomes.csv",
    params:
        dice=config["dice"],
        job=job_of("count_outcomes"),
    script:
        PACKAGE / "studies/dice/script.py"

SHOWN["dice"] = rules.count_outcomes.output
"""


def test_a_new_study_reaches_the_report(tmp_path):
    for folder in ("src", "scripts", "workflow", "profiles"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for file in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / file, tmp_path)
    (folder := tmp_path / "src/reshift/studies/dice").mkdir()
    (folder / "study.py").write_text(STUDY)
    (folder / "script.py").write_text(SCRIPT)
    (folder / "dice.html").write_text('<p>{{ found.table("dice/outcomes").outcomes[0] }} outcomes</p>')
    (tmp_path / "workflow/rules/dice.smk").write_text(RULES)
    with folder.with_name("listing.py").open("a") as listing:
        listing.write("from reshift.studies.dice.study import DiceStudy\nSTUDIES += (DiceStudy,)\n")

    command = [sys.executable, "-m", "reshift", "run", "--config", "studies=[dice]", "dice={throws: 3}"]
    subprocess.run(command, cwd=tmp_path, env=environment() | {"PYTHONPATH": str(tmp_path / "src")}, check=True)
    assert "216 outcomes" in (tmp_path / "results/report.html").read_text(encoding="utf-8")
    assert json.loads((tmp_path / "results/provenance.json").read_bytes())["config"]["dice"]["sides"] == 6
