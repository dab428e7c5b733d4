"""Record what a run was made from, and write its report."""

from pathlib import Path
from typing import Any

from reshift.pipeline.provenance import record
from reshift.pipeline.report.brief import brief_text
from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.page import render
from reshift.pipeline.scripting import run_script
from reshift.pipeline.stored.results import write_results
from reshift.storage.atomic import write_bytes
from reshift.storage.versions import write_json
from reshift.studies.listing import STUDIES


def record_provenance(recorded: Path, software: dict[str, Any], settings: dict[str, Any], files: list[Path]) -> None:
    write_json(recorded, "provenance", record(software, settings, files))


def write_report(
    inputs: list[Path], page: Path, claims: Path, brief: Path, latex: list[Path], provenance: dict[str, Any]
) -> None:
    findings = Results(provenance, page.parent, inputs, STUDIES)
    write_results(claims, findings.verdicts)
    typesetters = {name: typeset for chapter in findings.chapters.values() for name, typeset in chapter.latex.items()}
    for path in latex:
        write_bytes(path, typesetters[path.stem](findings).encode())
    write_bytes(page, render(findings).encode())
    write_bytes(brief, brief_text(findings).encode())


run_script(globals())
