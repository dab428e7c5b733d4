"""Write the report, the table of verdicts and the LaTeX tables."""

from pathlib import Path
from typing import Any

from reshift.pipeline.scripting import run_script
from reshift.report.brief import brief_text
from reshift.report.findings import Results
from reshift.report.latex import typeset
from reshift.report.page import render
from reshift.storage.atomic import write_bytes
from reshift.storage.results import write_csv


def main(
    inputs: list[Path], page: Path, claims: Path, brief: Path, latex: list[Path], provenance: dict[str, Any]
) -> None:
    findings = Results(provenance, page.parent, inputs)
    write_csv(claims, findings.verdicts)
    for path in latex:
        write_bytes(path, typeset(path.stem, findings).encode())
    write_bytes(page, render(findings).encode())
    write_bytes(brief, brief_text(findings).encode())


run_script(main, globals()["snakemake"])
