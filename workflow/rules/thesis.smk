rule shift_dataset:
    """Every combination of shifts at every rate, and the filters."""
    input:
        folds=FOLDS,
    output:
        sets=OUT / "thesis/sets/{item}.parquet",
    params:
        stage=PLAN.stage("shifts", "seed", "predictions", "shifts", "filters"),
    log:
        OUT / "logs/shifts/{item}.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    script:
        str(SCRIPT)


rule score_dataset:
    """Every adjuster at every error in the estimate."""
    input:
        folds=FOLDS,
        sets=rules.shift_dataset.output.sets,
    output:
        points=OUT / "thesis/scores/{item}.points.parquet",
        discarded=OUT / "thesis/scores/{item}.discarded.parquet",
    params:
        stage=PLAN.stage("scores", "predictions", "shifts", "scores"),
    log:
        OUT / "logs/scores/{item}.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=240,
    script:
        str(SCRIPT)


rule gather_points:
    """One table of points, and the counts of what was discarded."""
    input:
        sets=for_each_item(rules.shift_dataset.output.sets),
        points=for_each_item(rules.score_dataset.output.points),
        discarded=for_each_item(rules.score_dataset.output.discarded),
    output:
        points=OUT / "thesis/points.parquet",
        counts=OUT / "thesis/counts.parquet",
        counts_csv=OUT / "thesis/counts.csv",
    params:
        stage=PLAN.stage("points"),
    log:
        OUT / "logs/points.log",
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
    script:
        str(SCRIPT)


rule draw_thesis:
    """Figures 15 to 22."""
    input:
        points=rules.gather_points.output.points,
    output:
        figures=expand(OUT / "figures/figure_{number}.{kind}", number=range(15, 23), kind=["png", "pdf"]),
    params:
        stage=PLAN.stage("thesis_figures", "analysis", "scores.errors"),
    log:
        OUT / "logs/thesis_figures.log",
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
    script:
        str(SCRIPT)


rule draw_theory:
    """Figures 1 to 14."""
    output:
        figures=expand(OUT / "figures/figure_{number:02d}.{kind}", number=range(1, 15), kind=["png", "pdf"]),
    params:
        stage=PLAN.stage("theory_figures", "seed"),
    log:
        OUT / "logs/theory_figures.log",
    threads: 1
    resources:
        mem_mb=1000,
        runtime=30,
    script:
        str(SCRIPT)


rule compute_tables:
    """Tables 2 and 3, and the checks of what the thesis prints."""
    output:
        table_2=OUT / "thesis/table_2.csv",
        table_3=OUT / "thesis/table_3.csv",
        errata=OUT / "thesis/errata.csv",
    params:
        stage=PLAN.stage("toy_tables"),
    log:
        OUT / "logs/toy_tables.log",
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    script:
        str(SCRIPT)


rule score_readings:
    """The points under the other readings of the protocol."""
    input:
        folds=FOLDS,
        sets=rules.shift_dataset.output.sets,
        points=rules.score_dataset.output.points,
    output:
        points=OUT / "thesis/readings/{item}.parquet",
    params:
        stage=PLAN.stage("readings", "seed", "predictions", "shifts", "filters", "scores"),
    log:
        OUT / "logs/readings/{item}.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=240,
    script:
        str(SCRIPT)


rule judge_thesis:
    """Claims A to H under each reading, and where the effects come from."""
    input:
        points=rules.gather_points.output.points,
        readings=for_each_item(rules.score_readings.output.points),
    output:
        claims=OUT / "thesis/claims.parquet",
        effects=OUT / "thesis/effects.parquet",
        drivers=OUT / "thesis/drivers.parquet",
    params:
        stage=PLAN.stage("thesis_claims", "seed", "analysis", "claims", "filters.shift_measure", "shifts.covariate_end"),
    log:
        OUT / "logs/thesis_claims.log",
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
    script:
        str(SCRIPT)
