from reshift.pipeline.units import own_tables

TABLES = checked(own_tables, SETTINGS)
units = lambda: TABLES


rule make_folds:
    """Cross-validate the learners on one of the user's raw tables."""
    input:
        table=lambda wildcards: as_inputs([TABLES[wildcards.item].path]),
    output:
        folds=FOLDS,
    params:
        path=lambda wildcards: str(TABLES[wildcards.item].path),
        stamp=lambda wildcards: stamps([TABLES[wildcards.item].path]),
        datasets=config["datasets"],
        cross_validation=CROSS_VALIDATION,
        seed=config["seed"],
        own_learners=own_code(SETTINGS.corpus.learners),
        job=job_of("fold_dataset"),
    log:
        OUT / "logs/folds/{item}.log",
    script:
        "../../scripts/folds.py"
