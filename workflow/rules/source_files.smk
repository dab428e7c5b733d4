from reshift.pipeline.units import table_units

TABLES = checked(table_units, "files.folder", SETTINGS.files.folder, OUT)
units = lambda: TABLES


rule make_folds:
    """Cut one of the user's tables of predictions into folds."""
    input:
        table=lambda wildcards: as_inputs([TABLES[wildcards.item]]),
    output:
        folds=FOLDS,
    params:
        path=lambda wildcards: str(TABLES[wildcards.item]),
        stamp=lambda wildcards: stamps([TABLES[wildcards.item]]),
        files=config["files"],
        job=job_of("fold_predictions"),
    log:
        OUT / "logs/folds/{item}.log",
    script:
        "../../scripts/folds.py"
