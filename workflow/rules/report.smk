from reshift.pipeline.provenance import commit_of, own_files, provenance, versions
from reshift.pipeline.fetching.fingerprints import digest


rule record_provenance:
    """The commit, the seed, the versions, the config, and the checksums of the user's own code and tables."""
    output:
        recorded=shown(OUT / "provenance.json"),
    params:
        software=lambda wildcards: commit_of(BASE) | {"versions": versions()},
        settings=provenance(SETTINGS),
        files=lambda wildcards: [str(path) for path in checked(own_files, SETTINGS)],
        stamp=lambda wildcards: stamps(own_files(SETTINGS)),
        job=job_of("record_provenance"),
    script:
        "../../scripts/report.py"


rule write_report:
    """The verdicts as a table, the main tables as LaTeX, and everything as one page."""
    input:
        [path for study, paths in SHOWN.items() if SETTINGS.runs(study) for path in paths],
        rules.record_provenance.output,
    output:
        page=shown(OUT / "report.html"),
        claims=shown(OUT / "claims.csv"),
        brief=OUT / "findings.txt",
        latex=[shown(OUT / f"tables/{name}.tex") for name in LATEX],
    params:
        provenance=provenance(SETTINGS),
        templates=lambda wildcards: [digest(path) for path in sorted(PACKAGE.glob("studies/**/*.html"))],
        job=job_of("write_report"),
    script:
        "../../scripts/report.py"
