# common.smk defines OUT, STYLE, SHOWN, job_of and figure_files.


rule count_totals:
    output:
        table=OUT / "dice/totals.parquet",
    params:
        dice=config["dice"],
        job=job_of("count_totals"),
    script:
        PACKAGE / "studies/dice/script.py"


rule draw_totals:
    input:
        table=rules.count_totals.output.table,
    output:
        figures=figure_files(OUT / "dice", ["totals"]),
    params:
        style=STYLE,
        job=job_of("draw_totals"),
    script:
        PACKAGE / "studies/dice/script.py"


SHOWN["dice"] = [*rules.count_totals.output, *rules.draw_totals.output]
