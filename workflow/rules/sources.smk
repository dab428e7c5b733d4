FOLDS = OUT / "folds/{item}.npz"
LISTING = expand("openml.{key}", key=["server", "min_rows", "max_rows", "max_classes"])
SELECTING = LISTING + expand(
    "openml.{key}", key=["folds", "order", "runs", "skip_datasets", "attempts_per_dataset", "min_agreement"]
)


def manifest():
    """OpenML's units of work are known only once its runs are selected."""
    return checkpoints.select_runs.get().output.manifest if PLAN.settings.source == "openml" else None


def for_each_item(pattern):
    """An input function: the pattern for each unit of work of the source."""
    return lambda wildcards: [str(pattern).replace("{item}", item) for item in PLAN.items(manifest())]


if PLAN.settings.source == "openml":

    rule list_tasks:
        """List the tasks within the limits on size and classes."""
        output:
            tasks=OUT / "tasks.parquet",
        params:
            stage=PLAN.stage("openml_tasks", *LISTING, code=False, online=True),
        log:
            OUT / "logs/list_tasks.log",
        threads: 1
        resources:
            mem_mb=2000,
            runtime=60,
        script:
            str(SCRIPT)

    checkpoint select_runs:
        """List runs, and download them until there are folds enough."""
        input:
            tasks=[] if PLAN.settings.openml.runs or PLAN.settings.openml.manifest else rules.list_tasks.output.tasks,
        output:
            manifest=OUT / "manifest.json",
            skipped=OUT / "skipped_runs.csv",
        params:
            stage=PLAN.stage("openml_selection", "seed", *SELECTING, item=PLAN.selection, online=True),
        log:
            OUT / "logs/select_runs.log",
        threads: 1
        resources:
            mem_mb=4000,
            runtime=1440,
        script:
            str(SCRIPT)


rule make_folds:
    """One unit of work of the source, such as a dataset, as folds."""
    input:
        # Ancient, because the parameters hold this unit's own part of the manifest.
        lambda wildcards: ancient(manifest() or []),
    output:
        folds=FOLDS,
    params:
        stage=PLAN.folds_stage(manifest),
    log:
        OUT / "logs/folds/{item}.log",
    threads: 1
    resources:
        mem_mb=3000,
        runtime=60,
    script:
        str(SCRIPT)
