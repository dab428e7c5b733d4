from reshift.pipeline.units import openml_units

DOWNLOADS = OUT / "downloads"
LIMITS = keys("openml", "server", "min_rows", "max_rows", "max_classes")
GIVEN_MANIFEST = [Path(SETTINGS.openml.manifest).expanduser()] if SETTINGS.openml.manifest else []


# They are known only once the runs are selected.
units = lambda: openml_units(checkpoints.select_runs.get().output.manifest)


# Only a manifest could repeat the result of the two rules that download. So they have no hash of their code, and
# their parameters must stay those of the releases.
# How patiently they ask changes nothing either, so their scripts read those keys from the config.
rule list_tasks:
    """List the tasks within the limits on size and classes."""
    output:
        tasks=OUT / "tasks.parquet",
    params:
        limits=LIMITS,
    script:
        "../../scripts/openml_runs.py"


checkpoint select_runs:
    """List runs, and download them until there are folds enough."""
    input:
        tasks=[] if SETTINGS.openml.runs or GIVEN_MANIFEST else [rules.list_tasks.output.tasks],
        given=as_inputs(GIVEN_MANIFEST),
    output:
        manifest=OUT / "manifest.json",
        skipped=shown(OUT / "skipped_runs.csv"),
    params:
        limits=LIMITS,
        choice=keys("openml", "folds", "order", "runs", "manifest", "skip_datasets", "attempts_per_dataset", "min_agreement"),
        stamp=stamps(GIVEN_MANIFEST),
        store=str(DOWNLOADS),
        seed=config["seed"],
    resources:
        runtime=1440,
    script:
        "../../scripts/openml_runs.py"


rule make_folds:
    """Make folds of one dataset's downloaded runs."""
    input:
        # Ancient, because `entry` is this dataset's own part of the manifest.
        manifest=lambda wildcards: ancient(checkpoints.select_runs.get().output.manifest),
    output:
        folds=FOLDS,
    params:
        entry=lambda wildcards: units()[wildcards.item],
        store=str(DOWNLOADS),
        job=job_of("fold_openml"),
    log:
        OUT / "logs/folds/{item}.log",
    script:
        "../../scripts/openml_runs.py"
