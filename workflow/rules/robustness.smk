ROBUSTNESS = OUT / "robustness"
EXPERIMENTS = ["wrong_estimates", "estimated_shares", "labelled_rows", "ranking"]
ROBUSTNESS_FIGURES = ["wrong_estimates_brier", "wrong_estimates_log_loss", *EXPERIMENTS[1:]]
STRESSING = SHIFTING | {"robustness": config["robustness"]} | keys("scores", "share_limits")


rule test_robustness:
    """The robustness experiments on a sample of one dataset's sets."""
    input:
        folds=FOLDS,
        sets=rules.shift_dataset.output.sets,
    output:
        # In the order of EXPERIMENTS.
        tables=[ROBUSTNESS / f"parts/{{item}}.{name}.parquet" for name in EXPERIMENTS],
    params:
        settings=STRESSING,
        own_shifts=SHIFT_CODE,
        job=job_of("score_robustness"),
    resources:
        runtime=120,
    script:
        "../../scripts/robustness.py"


rule test_own_adjuster:
    """One adjuster of the user's own, in the experiment that holds unshifted rows out."""
    input:
        folds=FOLDS,
        sets=rules.shift_dataset.output.sets,
    output:
        table=ROBUSTNESS / "own_parts/{adjuster}/{item}.estimated_shares.parquet",
    params:
        entries=entries_for,
        settings=STRESSING,
        own_shifts=SHIFT_CODE,
        own_code=own_hash,
        job=job_of("score_own_robustness"),
    resources:
        runtime=120,
    script:
        "../../scripts/robustness.py"


rule summarise_robustness:
    """One table for each experiment, and its means with intervals."""
    input:
        parts=for_each_item(*rules.test_robustness.output.tables),
        own_parts=for_each_own(rules.test_own_adjuster.output.table),
    output:
        tables=[ROBUSTNESS / f"{name}.parquet" for name in EXPERIMENTS],
        summaries=[ROBUSTNESS / f"{name}_summary.parquet" for name in EXPERIMENTS],
    params:
        resamples=config["claims"]["resamples"],
        seed=config["seed"],
        job=job_of("summarise_robustness"),
    script:
        "../../scripts/robustness.py"


rule draw_robustness:
    """One figure for each experiment, and one for each loss under wrong estimates."""
    input:
        summaries=rules.summarise_robustness.output.summaries,
    output:
        figures=figure_files(ROBUSTNESS / "figures", ROBUSTNESS_FIGURES),
    params:
        style=STYLE,
        job=job_of("draw_robustness"),
    script:
        "../../scripts/robustness.py"


SHOWN["robustness"] = [*rules.summarise_robustness.output, *rules.draw_robustness.output]


rule robustness:
    input:
        SHOWN["robustness"],
