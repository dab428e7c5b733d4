import sys
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.utils import min_version

min_version("9.27")

from reshift.core.errors import InputError
from reshift.pipeline.plan import Plan

BASE = Path(workflow.basedir)


configfile: BASE / "config.yaml"


# Run from another folder, a config.yaml there is an overlay.
if Path("config.yaml").exists() and not Path("config.yaml").samefile(BASE / "config.yaml"):

    configfile: "config.yaml"


SCRIPT = BASE / "scripts" / "run_stage.py"
VOUCHED = workflow.remote_exec or not {"--forceall", "-F", "--unlock"}.isdisjoint(sys.argv)
try:
    PLAN = Plan(config, SCRIPT, remote=workflow.remote_exec, vouched=VOUCHED)
except InputError as error:
    raise WorkflowError(str(error)) from None
OUT = PLAN.output


onstart:
    PLAN.start()


wildcard_constraints:
    item=r"[\w-]+",


include: "workflow/rules/sources.smk"
include: "workflow/rules/thesis.smk"
include: "workflow/rules/label_shift.smk"
include: "workflow/rules/robustness.smk"
include: "workflow/rules/report.smk"


rule folds:
    input:
        for_each_item(FOLDS),


rule shifts:
    input:
        for_each_item(rules.shift_dataset.output.sets),


rule scores:
    input:
        rules.gather_points.output,


rule figures:
    input:
        rules.draw_thesis.output,
        rules.draw_theory.output,


rule label_shift:
    input:
        rules.judge_label_shift.output,
        expand(rules.draw_label_shift.output, item=PLAN.settings.label_shift.datasets),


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
        rules.figures.input,
        rules.label_shift.input,
        rules.robustness.input,
        rules.report.input,
