from reshift.pipeline.units import corpus_units, own_tables

TASKS = corpus_units(SETTINGS.corpus)
OWN_TABLES = checked(own_tables, SETTINGS)
units = lambda: TASKS | OWN_TABLES


rule make_folds:
    """Cross-validate the learners on one task of the corpus."""
    output:
        folds=FOLDS,
    params:
        task=lambda wildcards: TASKS[wildcards.item],
        downloads=str(OUT / "downloads/benchmark"),
        cross_validation=CROSS_VALIDATION,
        seed=config["seed"],
        own_learners=own_code(SETTINGS.corpus.learners),
        job=job_of("fold_corpus"),
    log:
        OUT / "logs/folds/{item}.log",
    script:
        "../../scripts/folds.py"


rule make_own_folds:
    """The same for a table of the user's own that joins the corpus."""
    input:
        table=lambda wildcards: as_inputs([OWN_TABLES[wildcards.item].path]),
    output:
        folds=FOLDS,
    wildcard_constraints:
        item=r"own-[\w-]+",
    params:
        path=lambda wildcards: str(OWN_TABLES[wildcards.item].path),
        name=lambda wildcards: OWN_TABLES[wildcards.item].name,
        stamp=lambda wildcards: stamps([OWN_TABLES[wildcards.item].path]),
        datasets=config["datasets"],
        cross_validation=CROSS_VALIDATION,
        seed=config["seed"],
        own_learners=own_code(SETTINGS.corpus.learners),
        job=job_of("fold_dataset"),
    log:
        OUT / "logs/folds/{item}.log",
    script:
        "../../scripts/folds.py"


ruleorder: make_own_folds > make_folds
