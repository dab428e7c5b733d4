# What all rules have in common, so that none need repeat it. This file is included last.
from copy import copy

USUAL_RESOURCES = {"mem_mb": 4000, "runtime": 60}


def add_redrawing(drawing):
    """A rule that draws any one of another's figures into the subfolder `redrawn`, which no other run touches."""
    paths = [Path(path) for path in drawing.ruleinfo.output.kwpaths["figures"]]
    stems = list(dict.fromkeys(path.stem for path in paths))
    stem = stems[0] if len(stems) == 1 else "{figure," + "|".join(stems) + "}"
    files = [paths[0].parent / f"redrawn/{stem}.{kind}" for kind in FIGURE_FORMATS]
    twin = workflow.output(figures=files)(copy(drawing.ruleinfo))
    twin.log = None
    workflow.rule(f"re{drawing.name}", drawing.lineno, drawing.snakefile)(twin)


def complete(step):
    step.conda_env = str(BASE / "workflow/envs/jobs.yaml")
    if not step.log:
        place = Path(step.name, *(f"{{{name}}}" for name in sorted(step.wildcard_names)))
        step.log_modifier = workflow.modifier.path_modifier
        step.set_log(OUT / f"logs/{place}.log")
    stated = {*(step.ruleinfo.resources or ((), ()))[1], *workflow.resource_settings.overwrite_resources.get(step.name, ())}
    step.resources.update({name: amount for name, amount in USUAL_RESOURCES.items() if name not in stated})


for each in list(workflow.rules):
    if "figures" in each.output.keys() and any(path.endswith(".pdf") for path in each.output):
        add_redrawing(each)
for each in workflow.rules:
    if each.script:
        complete(each)
