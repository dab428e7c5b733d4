from reshift.studies.label_shift.data.origins import design_of, given_files, headlines, models_of, origin_of

STUDY = SETTINGS.label_shift
LABEL_SHIFT = OUT / "label_shift"
LABEL_SHIFT_FIGURES = figure_files(
    LABEL_SHIFT / "figures", expand("{item}_{kind}", item=STUDY.datasets, kind=["error", "accuracy", "ranks"])
)


rule make_logits:
    """Train the networks for the digits, or read published predictions or the user's own."""
    input:
        files=lambda wildcards: as_inputs(given_files(STUDY, wildcards.item)),
    output:
        pools=LABEL_SHIFT / "logits/{item}.npz",
    params:
        origin=lambda wildcards: origin_of(SETTINGS, wildcards.item),
        stamp=lambda wildcards: stamps(given_files(STUDY, wildcards.item)),
        models=STUDY.models,
        job=job_of("make_logits"),
    script:
        "../../scripts/label_shift.py"


rule run_trials:
    """One model's trials, in every cell."""
    input:
        pools=rules.make_logits.output.pools,
    output:
        trials=LABEL_SHIFT / r"trials/{item}.{model,\d+}.parquet",
    params:
        study=keys("label_shift", "repeats", "fits", "calibrations", "estimators"),
        sizes=lambda wildcards: design_of(STUDY, wildcards.item).sizes,
        shifts=lambda wildcards: design_of(STUDY, wildcards.item).shifts,
        own_estimators=own_code(STUDY.estimators),
        job=job_of("score_trials"),
    resources:
        runtime=240,
    script:
        "../../scripts/label_shift.py"


rule judge_label_shift:
    """One table of trials, their medians and ranks, and the slides' claims."""
    input:
        parts=[
            LABEL_SHIFT / f"trials/{name}.{model}.parquet"
            for name in STUDY.datasets
            for model in range(models_of(STUDY, name))
        ],
    output:
        trials=LABEL_SHIFT / "trials.parquet",
        summary=LABEL_SHIFT / "summary.parquet",
        claims=LABEL_SHIFT / "claims.parquet",
    params:
        headlines=headlines(STUDY),
        resamples=config["claims"]["resamples"],
        seed=config["seed"],
        job=job_of("judge_label_shift"),
    script:
        "../../scripts/label_shift.py"


rule draw_label_shift:
    """One of the slides' comparisons, for one dataset."""
    input:
        trials=rules.judge_label_shift.output.trials,
        summary=rules.judge_label_shift.output.summary,
    output:
        figures=figure_files(LABEL_SHIFT / "figures", ["{item}_{kind,error|accuracy|ranks}"]),
    params:
        style=STYLE,
        job=job_of("draw_label_shift"),
    script:
        "../../scripts/label_shift.py"


SHOWN["label_shift"] = [*rules.judge_label_shift.output, *LABEL_SHIFT_FIGURES]


rule label_shift:
    input:
        SHOWN["label_shift"] if STUDY.datasets else [],
