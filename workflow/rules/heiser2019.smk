HEISER2019 = OUT / "heiser2019"


rule read_heiser2019:
    """Download the result rows that the thesis's author published, or read a local copy."""
    output:
        rows=HEISER2019 / "rows.parquet",
    params:
        heiser2019=config["heiser2019"],
        stamp=stamps(SETTINGS.heiser2019.local_copies()),
        downloads=str(OUT / "downloads/heiser2019"),
        job=job_of("read_heiser2019"),
    script:
        "../../scripts/heiser2019.py"


rule judge_heiser2019:
    """The thesis's claims on those rows, and the signs of where their code differs from the thesis."""
    input:
        rows=rules.read_heiser2019.output.rows,
    output:
        claims=HEISER2019 / "claims.parquet",
        export=HEISER2019 / "claims.csv",
        signs=HEISER2019 / "signs.csv",
        harm=HEISER2019 / "harm.parquet",
    params:
        analysis=config["analysis"],
        judging=config["claims"],
        seed=config["seed"],
        job=job_of("judge_heiser2019"),
    script:
        "../../scripts/heiser2019.py"


rule draw_heiser2019:
    """Figures 17 to 22 from all those rows, or from the sound ones."""
    input:
        rows=rules.read_heiser2019.output.rows,
    output:
        figures=figure_files(HEISER2019 / "figures/{subset}", [f"figure_{number}" for number in range(17, 23)]),
    wildcard_constraints:
        subset="all|sound",
    params:
        style=STYLE,
        analysis=config["analysis"],
        job=job_of("draw_heiser2019"),
    script:
        "../../scripts/heiser2019.py"


SHOWN["heiser2019"] = [*rules.judge_heiser2019.output, *expand(rules.draw_heiser2019.output, subset=["all", "sound"])]


rule heiser2019:
    input:
        SHOWN["heiser2019"],
