from reshift.pipeline.origins import commit_of
from reshift.pipeline.provenance import own_files, provenance

THEORY = [*rules.compute_tables.output, *rules.draw_theory.output]
# Each study's results, which the report shows.
SHOWN = {
    "thesis": [
        *rules.judge_thesis.output,
        *rules.gather_points.output,
        *rules.rank_adjusters.output,
        *rules.draw_leaderboard.output,
        *rules.draw_answer.output,
        *([] if SETTINGS.on_own_data_alone else THEORY),
        *rules.draw_thesis.output,
        *rules.draw_choices.output,
        *rules.draw_for_phones.output,
        *PAIR_FIGURES,
    ],
    "heiser2019": HEISER2019_SHOWN,
    "label_shift": [*rules.judge_label_shift.output, *LABEL_SHIFT_FIGURES],
    "robustness": [*rules.summarise_robustness.output, *rules.draw_robustness.output],
    "natural": NATURAL_SHOWN,
}
THESIS_LATEX = ["counts", "readings", *([] if SETTINGS.on_own_data_alone else ["table_3"])]
LATEX = ["claims", *(THESIS_LATEX if SETTINGS.runs("thesis") else [])]


rule record_provenance:
    """The commit, the seed, the versions, the config, and the checksums of the user's own code and tables."""
    output:
        recorded=shown(OUT / "provenance.json"),
    params:
        commit=lambda wildcards: commit_of(BASE),
        settings=provenance(SETTINGS),
        files=lambda wildcards: [str(path) for path in checked(own_files, SETTINGS)],
        stamp=lambda wildcards: stamps(own_files(SETTINGS)),
        job=job_of("record_provenance"),
    log:
        OUT / "logs/provenance.log",
    resources:
        mem_mb=1000,
        runtime=30,
    conda:
        ENVIRONMENT
    script:
        "../../scripts/report.py"


rule write_report:
    """The verdicts as a table, the main tables as LaTeX, and everything as one page."""
    input:
        # Unnamed, because in a named list Snakemake forgets which of two twin rules a figure came from.
        [path for study, paths in SHOWN.items() if SETTINGS.runs(study) for path in paths],
        rules.record_provenance.output,
    output:
        page=shown(OUT / "report.html"),
        claims=shown(OUT / "claims.csv"),
        brief=OUT / "findings.txt",
        latex=[shown(OUT / f"tables/{name}.tex") for name in LATEX],
    params:
        provenance=provenance(SETTINGS),
        job=job_of("write_report"),
    log:
        OUT / "logs/report.log",
    resources:
        mem_mb=2000,
        runtime=30,
    conda:
        ENVIRONMENT
    script:
        "../../scripts/report.py"
