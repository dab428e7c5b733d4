from reshift.studies.natural.data.tasks import natural_tasks, own_tasks

NATURAL = OUT / "natural"
OWN_TASKS = checked(own_tasks, SETTINGS.natural.tables)
NATURAL_TASKS = checked(natural_tasks, SETTINGS.natural.tasks) | OWN_TASKS
# Without the list of tasks, so that adding one does not rerun the others; and likewise without the number of draws.
NATURAL_PROTOCOL = config["natural"] | {"tasks": None, "tables": {}, "label_draws": 1}
NATURAL_SUMMARIES = {
    name: NATURAL / f"{name}.parquet" for name in ("methods", "tasks", "verdicts", "leads", "counts", "learners")
}
NATURAL_FIGURES = [
    *(f"by_{name}_{loss}" for name in ("knowledge", "labels", "supply", "task") for loss in ("brier", "log")),
    # A trial gives no advice.
    *(["advice"] if config["claims"]["verdicts"] else []),
    "verdicts",
]


rule score_natural_task:
    """Fit the learners at home, and score the library's methods on every other period or site of one task."""
    output:
        predictions=NATURAL / "predictions/{item}.npz",
        scores=NATURAL / "parts/{item}.parquet",
    params:
        task=lambda wildcards: NATURAL_TASKS[wildcards.item],
        stamp=lambda wildcards: stamps(Path(task.source) for task in OWN_TASKS.values() if task.name == wildcards.item),
        natural=NATURAL_PROTOCOL,
        seed=config["seed"],
        own_learners=own_code(SETTINGS.natural.learners),
        job=job_of("score_natural_task"),
    script:
        "../../scripts/natural.py"


rule measure_natural_task:
    """Count the shares and assess the models of one task, from many draws of a few labels."""
    input:
        predictions=NATURAL / "predictions/{item}.npz",
    output:
        measured=NATURAL / "measured/{item}.parquet",
    params:
        natural=NATURAL_PROTOCOL | keys("natural", "label_draws"),
        seed=config["seed"],
        job=job_of("measure_natural_task"),
    script:
        "../../scripts/natural.py"


rule score_own_natural:
    """One adjuster of the user's own, on the stored predictions of every task."""
    input:
        predictions=[NATURAL / f"predictions/{name}.npz" for name in NATURAL_TASKS],
    output:
        scores=NATURAL / "own_parts/{adjuster}.parquet",
    params:
        entries=entries_for,
        natural=NATURAL_PROTOCOL,
        seed=config["seed"],
        own_code=own_hash,
        job=job_of("score_own_natural"),
    resources:
        runtime=240,
    script:
        "../../scripts/natural.py"


rule summarise_natural:
    """All the scores in one table, and their means with intervals."""
    input:
        parts=[NATURAL / f"parts/{name}.parquet" for name in NATURAL_TASKS]
        + [NATURAL / f"own_parts/{name}.parquet" for name in OWN_ADJUSTERS],
        measured=[NATURAL / f"measured/{name}.parquet" for name in NATURAL_TASKS],
    output:
        **NATURAL_SUMMARIES,
        scores=NATURAL / "scores.parquet",
    params:
        resamples=config["claims"]["resamples"],
        seed=config["seed"],
        job=job_of("summarise_natural"),
    script:
        "../../scripts/natural.py"


rule draw_natural:
    """The natural study's figures."""
    input:
        summaries=list(NATURAL_SUMMARIES.values()),
    output:
        figures=figure_files(NATURAL / "figures", NATURAL_FIGURES),
    params:
        style=STYLE,
        job=job_of("draw_natural"),
    script:
        "../../scripts/natural.py"


SHOWN["natural"] = [*NATURAL_SUMMARIES.values(), *rules.draw_natural.output]


rule natural:
    input:
        SHOWN["natural"] if NATURAL_TASKS else [],
