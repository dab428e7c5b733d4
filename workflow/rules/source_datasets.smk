from reshift.pipeline.units import table_units

TABLES = checked(table_units, "datasets.folder", SETTINGS.datasets.folder, OUT)
units = lambda: TABLES


rule make_folds:
    """Cross-validate the learners on one of the user's raw tables."""
    input:
        table=lambda wildcards: as_inputs([TABLES[wildcards.item]]),
    output:
        folds=FOLDS,
    params:
        path=lambda wildcards: str(TABLES[wildcards.item]),
        stamp=lambda wildcards: stamps([TABLES[wildcards.item]]),
        datasets=config["datasets"],
        cross_validation=CROSS_VALIDATION,
        seed=config["seed"],
        own_learners=own_code(SETTINGS.corpus.learners),
        job=job_of("fold_dataset"),
    log:
        OUT / "logs/folds/{item}.log",
    script:
        "../../scripts/folds.py"
