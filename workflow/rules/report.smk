rule write_report:
    """The verdicts as a table, and everything as one page."""
    input:
        thesis_claims=rules.judge_thesis.output.claims,
        effects=rules.judge_thesis.output.effects,
        drivers=rules.judge_thesis.output.drivers,
        counts=rules.gather_points.output.counts,
        table_3=rules.compute_tables.output.table_3,
        errata=rules.compute_tables.output.errata,
        label_shift_claims=rules.judge_label_shift.output.claims,
        label_shift_summary=rules.judge_label_shift.output.summary,
        **{name: rules.summarise_robustness.output[f"{name}_summary"] for name in EXPERIMENTS},
        figures=[
            *rules.draw_theory.output,
            *rules.draw_thesis.output,
            *expand(rules.draw_label_shift.output, item=PLAN.settings.label_shift.datasets),
            *rules.draw_robustness.output,
        ],
    output:
        page=OUT / "report.html",
        claims=OUT / "claims.csv",
    params:
        stage=PLAN.stage("report", item=PLAN.provenance),
    log:
        OUT / "logs/report.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    script:
        str(SCRIPT)
