STANDINGS = ["leaderboard", "comparisons", "by_dataset"]


rule rank_adjusters:
    """All entrants ranked, every pair of them, and each on each dataset. One job writes the tables and their LaTeX."""
    input:
        points=rules.gather_points.output.points,
        times=for_each_item(rules.score_dataset.output.times),
        own_times=for_each_own_batch(rules.score_own_adjuster.output.times),
    output:
        **{name: OUT / f"thesis/{name}.parquet" for name in STANDINGS},
        **{f"{name}_csv": shown(OUT / f"{name}.csv") for name in STANDINGS},
        **{f"{name}_tex": shown(OUT / f"tables/{name}.tex") for name in STANDINGS},
        timings=shown(OUT / "times.csv"),
    params:
        resamples=config["claims"]["resamples"],
        seed=config["seed"],
        job=job_of("rank_adjusters"),
    script:
        "../../scripts/thesis.py"


rule draw_leaderboard:
    """The ranking, and every entrant's gain against the error in the shares."""
    input:
        leaderboard=OUT / "thesis/leaderboard.parquet",
    output:
        figures=figure_files(FIGURES, ["ranking", "gain_by_error"]),
    params:
        style=STYLE,
        job=job_of("draw_leaderboard"),
    script:
        "../../scripts/thesis_figures.py"


rule leaderboard:
    input:
        rules.rank_adjusters.output,
        rules.draw_leaderboard.output,
