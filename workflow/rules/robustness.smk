EXPERIMENTS = ["wrong_estimates", "estimated_shares", "labelled_rows", "ranking"]


rule test_robustness:
    """The robustness experiments on a sample of one dataset's sets."""
    input:
        folds=FOLDS,
        sets=rules.shift_dataset.output.sets,
    output:
        **{name: OUT / f"robustness/parts/{{item}}.{name}.parquet" for name in EXPERIMENTS},
    params:
        stage=PLAN.stage("robustness", "seed", "predictions", "shifts", "filters", "scores.share_limits", "robustness"),
    log:
        OUT / "logs/robustness/{item}.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=120,
    script:
        str(SCRIPT)


rule summarise_robustness:
    """One table for each experiment, and its means with intervals."""
    input:
        **{name: for_each_item(rules.test_robustness.output[name]) for name in EXPERIMENTS},
    output:
        **{name: OUT / f"robustness/{name}.parquet" for name in EXPERIMENTS},
        **{f"{name}_summary": OUT / f"robustness/{name}_summary.parquet" for name in EXPERIMENTS},
    params:
        stage=PLAN.stage("robustness_summary", "seed", "claims"),
    log:
        OUT / "logs/robustness_summary.log",
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
    script:
        str(SCRIPT)


rule draw_robustness:
    """One figure for each experiment, and one for each loss under wrong estimates."""
    input:
        **{name: rules.summarise_robustness.output[f"{name}_summary"] for name in EXPERIMENTS},
    output:
        figures=expand(
            OUT / "robustness/figures/{name}.{kind}",
            name=["wrong_estimates_brier", "wrong_estimates_log_loss", *EXPERIMENTS[1:]],
            kind=["png", "pdf"],
        ),
    params:
        stage=PLAN.stage("robustness_figures"),
    log:
        OUT / "logs/robustness_figures.log",
    threads: 1
    resources:
        mem_mb=1000,
        runtime=30,
    script:
        str(SCRIPT)
