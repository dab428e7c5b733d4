"""Write the report and the table of verdicts."""

import pandas as pd

from reshift.pipeline.job import Job
from reshift.report.findings import TABLES, Findings
from reshift.report.page import render
from reshift.storage.atomic import write_bytes
from reshift.storage.results import read_results, write_csv


def run(job: Job) -> None:
    findings = Findings(
        config=job.item,
        images={path.stem: path.read_bytes() for path in job.inputs("figures") if path.suffix == ".png"},
        table_3=pd.read_csv(job.input("table_3")),
        errata=pd.read_csv(job.input("errata")),
        **{name: read_results(job.input(name)) for name in TABLES},
    )
    write_csv(job.output("claims"), findings.verdicts[["claim", "estimate", "low", "high", "verdict"]])
    write_bytes(job.output("page"), render(findings).encode())
