from reshift.pipeline.units import own_tables

TABLES = checked(own_tables, SETTINGS)
units = lambda: TABLES


rule make_folds:
    """Cut one of the user's tables of predictions into folds."""
    input:
        table=lambda wildcards: as_inputs([TABLES[wildcards.item].path]),
    output:
        folds=FOLDS,
    params:
        path=lambda wildcards: str(TABLES[wildcards.item].path),
        stamp=lambda wildcards: stamps([TABLES[wildcards.item].path]),
        files=config["files"],
        job=job_of("fold_predictions"),
    log:
        OUT / "logs/folds/{item}.log",
    script:
        "../../scripts/folds.py"
