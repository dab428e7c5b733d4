LABEL_SHIFT = OUT / "label_shift"


rule make_logits:
    """Train the networks for the digits, or read the authors' predictions."""
    output:
        pools=LABEL_SHIFT / "logits/{item}.npz",
    params:
        stage=PLAN.logits_stage(),
    log:
        OUT / "logs/logits/{item}.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    script:
        str(SCRIPT)


rule run_trials:
    """One model's trials, in every cell."""
    input:
        pools=rules.make_logits.output.pools,
    output:
        trials=LABEL_SHIFT / r"trials/{item}.{model,\d+}.parquet",
    params:
        stage=PLAN.stage("label_shift_trials", "label_shift.repeats", "label_shift.fits", "label_shift.calibrations", "label_shift.estimators", item=PLAN.trials_item),
    log:
        OUT / "logs/trials/{item}.{model}.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=240,
    script:
        str(SCRIPT)


rule judge_label_shift:
    """One table of trials, their medians and ranks, and the slides' claims."""
    input:
        trials=expand(
            rules.run_trials.output.trials,
            item=PLAN.settings.label_shift.datasets,
            model=range(PLAN.settings.label_shift.models),
        ),
    output:
        trials=LABEL_SHIFT / "trials.parquet",
        summary=LABEL_SHIFT / "summary.parquet",
        claims=LABEL_SHIFT / "claims.parquet",
    params:
        stage=PLAN.stage("label_shift_claims", "seed", "claims", item=PLAN.headlines),
    log:
        OUT / "logs/label_shift_claims.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    script:
        str(SCRIPT)


rule draw_label_shift:
    """The slides' comparisons for one dataset."""
    input:
        trials=rules.judge_label_shift.output.trials,
        summary=rules.judge_label_shift.output.summary,
    output:
        figures=expand(
            LABEL_SHIFT / "figures/{{item}}_{name}.{kind}", name=["error", "accuracy", "ranks"], kind=["png", "pdf"]
        ),
    params:
        stage=PLAN.stage("label_shift_figures", item=lambda wildcards: wildcards.item),
    log:
        OUT / "logs/label_shift_figures/{item}.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    script:
        str(SCRIPT)
