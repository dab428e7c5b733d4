from reshift.pipeline.units import corpus_units

TASKS = corpus_units(SETTINGS.corpus)


def units():
    return TASKS


rule make_folds:
    """Cross-validate the learners on one task of the corpus."""
    input:
        own_learners=plugin_files(SETTINGS.corpus.learners),
    output:
        folds=FOLDS,
    params:
        task=lambda wildcards: TASKS[wildcards.item],
        cross_validation=CROSS_VALIDATION,
        seed=config["seed"],
        code=code_of("fold_corpus"),
    log:
        OUT / "logs/folds/{item}.log",
    resources:
        mem_mb=3000,
        runtime=60,
    script:
        "../../scripts/fold_corpus.py"
