from reshift.studies.thesis.study import corpora_of

SHIFTING = {name: config[name] for name in ("seed", "predictions", "shifts", "filters")}
SCORING = {name: config[name] for name in ("predictions", "shifts")}
SCORING["scores"] = keys("scores", "errors", "share_limits", "log_floor", "tolerance", "solver")
JUDGING = {"analysis": config["analysis"], "seed": config["seed"]} | keys("scores", "errors") | keys("claims", "resamples")


rule shift_dataset:
    """Every combination of shifts at every rate, and the filters."""
    input:
        folds=FOLDS,
    output:
        sets=OUT / "thesis/sets/{item}.parquet",
    params:
        settings=SHIFTING,
        own_shifts=SHIFT_CODE,
        job=job_of("shift_dataset"),
    script:
        "../../scripts/thesis.py"


rule score_dataset:
    """The library's adjusters at every error in the estimate."""
    input:
        folds=FOLDS,
        sets=rules.shift_dataset.output.sets,
    output:
        points=OUT / "thesis/scores/{item}.points.parquet",
        discarded=OUT / "thesis/scores/{item}.discarded.parquet",
        times=OUT / "thesis/scores/{item}.times.csv",
    params:
        adjusters=[entry.use for entry in entries_of(SETTINGS.scores.adjusters) if not entry.is_own],
        settings=SCORING,
        job=job_of("score_dataset"),
    resources:
        runtime=240,
    script:
        "../../scripts/thesis.py"


rule score_own_adjuster:
    """The same for one adjuster of the user's own, at all its settings, so that editing it reruns no other."""
    input:
        folds=for_its_batch(FOLDS),
        sets=for_its_batch(rules.shift_dataset.output.sets),
    output:
        points=OUT / "thesis/own_scores/{adjuster}/batch_{batch}.parquet",
        times=OUT / "thesis/own_scores/{adjuster}/batch_{batch}.times.csv",
    params:
        entries=entries_for,
        settings=SCORING,
        own_code=own_hash,
        job=job_of("score_own_adjuster"),
    resources:
        runtime=240,
    script:
        "../../scripts/thesis.py"


rule gather_points:
    """One table of points, and the counts of what was discarded."""
    input:
        sets=for_each_item(rules.shift_dataset.output.sets),
        scored=for_each_item(rules.score_dataset.output.points),
        own_scored=for_each_own_batch(rules.score_own_adjuster.output.points),
        discarded=for_each_item(rules.score_dataset.output.discarded),
    output:
        points=OUT / "thesis/points.parquet",
        counts=OUT / "thesis/counts.parquet",
        counts_csv=shown(OUT / "thesis/counts.csv"),
        outcomes=OUT / "thesis/filtered.parquet",
        losses=OUT / "thesis/unadjusted.parquet",
    params:
        job=job_of("gather_points"),
    script:
        "../../scripts/thesis.py"


rule compute_tables:
    """Tables 2 and 3, and the checks of what the thesis prints."""
    output:
        table_2=shown(OUT / "thesis/table_2.csv"),
        table_3=shown(OUT / "thesis/table_3.csv"),
        errata=shown(OUT / "thesis/errata.csv"),
    params:
        job=job_of("compute_tables"),
    script:
        "../../scripts/thesis.py"


rule score_readings:
    """The points under each reading of covariate shift, and without the filters."""
    input:
        folds=FOLDS,
        sets=rules.shift_dataset.output.sets,
        scored=rules.score_dataset.output.points,
    output:
        points=OUT / "thesis/readings/{item}.parquet",
        unfiltered=OUT / "thesis/unfiltered/{item}.parquet",
    params:
        settings=SHIFTING | SCORING,
        own_shifts=SHIFT_CODE,
        job=job_of("score_each_reading"),
    resources:
        runtime=240,
    script:
        "../../scripts/thesis.py"


rule judge_thesis:
    """Claims A to I under every combination of choices, and where the effects come from."""
    input:
        readings=for_each_item(rules.score_readings.output.points),
    output:
        claims=OUT / "thesis/claims.parquet",
        export=shown(OUT / "thesis/claims.csv"),
        choices=OUT / "thesis/choices.parquet",
        ratios=OUT / "thesis/ratios.parquet",
        effects=OUT / "thesis/effects.parquet",
        drivers=OUT / "thesis/drivers.parquet",
    params:
        chosen=keys("shifts", "correlation", "covariate_end") | keys("filters", "shift_measure") | keys("analysis", "non_prior"),
        verdicts=config["claims"]["verdicts"],
        min_shift=config["filters"]["min_shift"],
        judging=lambda wildcards: JUDGING | {"corpora": corpora_of(SETTINGS)},
        job=job_of("judge_thesis"),
    script:
        "../../scripts/thesis.py"


rule explain_thesis:
    """Where BGA harms, and the main effects under other filters."""
    input:
        points=rules.gather_points.output.points,
        unfiltered=for_each_item(rules.score_readings.output.unfiltered),
    output:
        harm=OUT / "thesis/harm.parquet",
        swept=OUT / "thesis/swept.parquet",
    params:
        filters=config["filters"],
        judging=lambda wildcards: JUDGING | {"corpora": corpora_of(SETTINGS)},
        job=job_of("explain_thesis"),
    script:
        "../../scripts/thesis.py"
