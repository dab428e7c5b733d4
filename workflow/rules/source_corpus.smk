from reshift.pipeline.units import corpus_units

TASKS = corpus_units(SETTINGS.corpus)
units = lambda: TASKS


rule make_folds:
    """Cross-validate the learners on one task of the corpus."""
    output:
        folds=FOLDS,
    params:
        task=lambda wildcards: TASKS[wildcards.item],
        cross_validation=CROSS_VALIDATION,
        seed=config["seed"],
        own_learners=own_code(SETTINGS.corpus.learners),
        code=code_of("fold_corpus"),
    log:
        OUT / "logs/folds/{item}.log",
    resources:
        mem_mb=3000,
        runtime=60,
    conda:
        ENVIRONMENT
    script:
        "../../scripts/fold_corpus.py"
