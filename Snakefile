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


for study in STUDIES:
    for name in (study.name, *study.further_rule_files):

        include: f"workflow/rules/{name}.smk"


include: "workflow/rules/report.smk"
include: "workflow/rules/check_openml.smk"
include: "workflow/rules/usual.smk"


rule folds:
    input:
        for_each_item(FOLDS),


rule report:
    input:
        rules.write_report.output,


rule all:
    default_target: True
    input:
        rules.write_report.output,
