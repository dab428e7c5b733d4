from reshift.studies.thesis.comparisons import pair_comparisons

FIGURES = OUT / "figures"
PAIRS = {name: list(each) for name, each in pair_comparisons(SETTINGS.figures.pairs).items()}
PAIR_FIGURES = figure_files(FIGURES, PAIRS)
VIOLINS = [config["analysis"], config["scores"]["errors"], config["filters"]["shift_measure"]]
LIMITS = keys("filters", "brier", "log_loss")
PHONE = STYLE | {"width": 3.6, "font_size": 9, "dpi": 220}


rule draw_theory:
    """Figures 1 to 14."""
    output:
        figures=figure_files(FIGURES, [f"figure_{number:02d}" for number in range(1, 15)]),
    params:
        style=STYLE,
        seed=config["seed"],
        job=job_of("draw_theory"),
    script:
        "../../scripts/thesis_figures.py"


rule draw_thesis:
    """Figures 15 to 22."""
    input:
        points=rules.gather_points.output.points,
        losses=rules.gather_points.output.losses,
    output:
        figures=figure_files(FIGURES, [f"figure_{number}" for number in range(15, 23)]),
    params:
        style=STYLE,
        pairs={},
        limits=LIMITS,
        violins=VIOLINS,
        job=job_of("draw_thesis"),
    script:
        "../../scripts/thesis_figures.py"


rule draw_pair:
    """Split violins of two adjusters that `figures.pairs` names, under one loss."""
    input:
        points=rules.gather_points.output.points,
        losses=rules.gather_points.output.losses,
    output:
        figures=figure_files(FIGURES, ["{pair}"]),
    wildcard_constraints:
        pair="|".join(PAIRS) or "(?!)",
    params:
        pairs=lambda wildcards: {wildcards.pair: PAIRS[wildcards.pair]},
        style=STYLE,
        limits=LIMITS,
        violins=VIOLINS,
        job=job_of("draw_thesis"),
    script:
        "../../scripts/thesis_figures.py"


rule draw_for_phones:
    """Every grid of violins once more, narrow, for the report on a small screen."""
    input:
        points=rules.gather_points.output.points,
        losses=rules.gather_points.output.losses,
    output:
        figures=[FIGURES / f"narrow/{stem}.png" for stem in [*(f"figure_{number}" for number in range(17, 23)), *PAIRS]],
    params:
        pairs=PAIRS,
        style=PHONE,
        limits=LIMITS,
        violins=VIOLINS,
        job=job_of("draw_thesis"),
    script:
        "../../scripts/thesis_figures.py"


rule draw_harm:
    """How often BGA harms, against the error over the model's miss."""
    input:
        harm=rules.explain_thesis.output.harm,
        authors_harm=[OUT / "heiser2019/harm.parquet"] if SETTINGS.runs("heiser2019") else [],
    output:
        figures=figure_files(FIGURES, ["harm"]),
        narrow=[FIGURES / "narrow/harm.png"],
    params:
        phone=PHONE,
        style=STYLE,
        job=job_of("draw_harm"),
    script:
        "../../scripts/thesis_figures.py"


rule draw_filters:
    """The main effects against the thesis's two filters."""
    input:
        swept=rules.explain_thesis.output.swept,
    output:
        figures=figure_files(FIGURES, ["filters"]),
        narrow=[FIGURES / "narrow/filters.png"],
    params:
        phone=PHONE,
        style=STYLE,
        job=job_of("draw_filters"),
    script:
        "../../scripts/thesis_figures.py"


rule draw_choices:
    """Every claim's effect under every choice."""
    input:
        choices=rules.judge_thesis.output.choices,
    output:
        figures=figure_files(FIGURES, ["choices"]),
    params:
        style=STYLE,
        verdicts=config["claims"]["verdicts"],
        job=job_of("draw_choices"),
    script:
        "../../scripts/thesis_figures.py"
