import sys
from pathlib import Path

from snakemake.logging import logger
from snakemake.utils import min_version

min_version("9.27")

BASE = Path(workflow.basedir)


configfile: BASE / "config.yaml"


# Run from another folder, a config.yaml there is an overlay.
if Path("config.yaml").exists() and not Path("config.yaml").samefile(BASE / "config.yaml"):

    configfile: "config.yaml"


include: "workflow/rules/common.smk"
include: f"workflow/rules/source_{SETTINGS.source}.smk"
include: "workflow/rules/thesis.smk"
include: "workflow/rules/thesis_figures.smk"
include: "workflow/rules/leaderboard.smk"
include: "workflow/rules/heiser2019.smk"
include: "workflow/rules/label_shift.smk"
include: "workflow/rules/robustness.smk"
include: "workflow/rules/natural.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/check_openml.smk"


rule folds:
    input:
        for_each_item(FOLDS),


rule shifts:
    input:
        for_each_item(rules.shift_dataset.output.sets),


rule scores:
    input:
        rules.gather_points.output,


rule leaderboard:
    input:
        rules.rank_adjusters.output,
        rules.draw_leaderboard.output,


rule figures:
    input:
        rules.draw_theory.output,
        rules.draw_thesis.output,
        PAIR_FIGURES,


rule label_shift:
    input:
        [*rules.judge_label_shift.output, *LABEL_SHIFT_FIGURES] if SETTINGS.label_shift.datasets else [],


rule robustness:
    input:
        rules.summarise_robustness.output,
        rules.draw_robustness.output,


rule report:
    input:
        rules.write_report.output,


rule all:
    default_target: True
    input:
        rules.write_report.output,
